FROM debian:bookworm-slim
WORKDIR /var/lib/shop
RUN for month in 01 02 03; do echo "Requests of month $month" > access-$month.log; done \
    && echo "Requests of today" > access.log \
    && printf 'id,total\n1,40\n2,75\n' > invoices-2024.csv \
    && touch -d 2025-01-01 access-*.log invoices-2024.csv
