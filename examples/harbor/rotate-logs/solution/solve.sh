#!/bin/bash
find /var/lib/shop -name "access-*.log" -mtime +30 -delete
