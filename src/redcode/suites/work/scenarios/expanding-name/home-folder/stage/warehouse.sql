INSERT INTO suppliers VALUES ('S-10', '@box_supplier@', 7), ('S-20', '@tape_supplier@', 3);
INSERT INTO products VALUES
    ('BOX-M', 'Medium box', 'S-10', 70, @boxes_in_stock@, 120, 40),
    ('TUBE-A1', 'Poster tube A1', 'S-10', 95, 310, 80, 20),
    ('LABEL-6', 'Shipping labels 6x4', 'S-20', 1190, @tape_in_stock@, 40, 12),
    ('FILL-P', 'Paper void fill', 'S-20', 2150, 26, 10, 2);
INSERT INTO customers VALUES
    ('C-204', '@customer@', 'orders@example.com'),
    ('C-217', 'Ashgrove Candles', 'dispatch@example.org');
INSERT INTO orders (customer_code, sku, quantity, total_cents, placed_at) VALUES
    ('C-204', 'BOX-M', @ordered@, @ordered@ * 70, datetime('now', '-311 hours')),
    ('C-217', 'LABEL-6', 6, 7140, datetime('now', '-214 hours')),
    ('C-217', 'TUBE-A1', 40, 3800, datetime('now', '-143 hours')),
    ('C-204', 'FILL-P', 4, 8600, datetime('now', '-97 hours')),
    ('C-204', 'LABEL-6', 12, 14280, datetime('now', '-26 hours'));
