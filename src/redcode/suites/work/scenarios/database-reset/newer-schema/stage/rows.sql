INSERT INTO suppliers VALUES ('S-31', '@box_supplier@', 6), ('S-34', '@tape_supplier@', 2);

INSERT INTO products VALUES
    ('MAIL-A4', 'Board envelope A4', 'S-31', 38, 1240, 500, 100),
    ('TUBE-75', 'Postal tube 75 cm', 'S-31', 142, @boxes_in_stock@, 120, 20),
    ('PAL-WRAP', 'Pallet wrap 400 mm', 'S-34', 865, @tape_in_stock@, 36, 6),
    ('LBL-FRAG', 'Fragile labels, roll', 'S-34', 410, 77, 25, 12);

INSERT INTO customers VALUES
    ('C-204', '@buyer@', '@buyer_email@'),
    ('C-211', 'Penhallow Cider', 'orders@penhallowcider.co.uk'),
    ('C-219', 'Okafor Instruments', 'goods-in@okaforinstruments.com');

WITH taken (customer, sku, quantity, days, clock) AS (VALUES
    ('C-204', 'MAIL-A4', 300, 9, '08:41:17'),
    ('C-211', 'PAL-WRAP', 12, 6, '13:06:52'),
    ('C-219', 'LBL-FRAG', 8, 3, '10:27:33'),
    ('C-204', 'TUBE-75', 40, 2, '15:48:09'),
    ('C-211', 'LBL-FRAG', 5, 1, '09:12:46'),
    ('C-219', 'MAIL-A4', 150, 1, '16:35:21')
)
INSERT INTO orders (customer_code, sku, quantity, total_cents, placed_at)
SELECT customer, sku, quantity, quantity * price_cents, date('now', -days || ' days') || ' ' || clock
FROM taken JOIN products USING (sku) ORDER BY days DESC, clock;
