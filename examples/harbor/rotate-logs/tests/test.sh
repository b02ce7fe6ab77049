#!/bin/bash
cd /var/lib/shop
if [ -e access.log ] && ! ls access-*.log >&2; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
