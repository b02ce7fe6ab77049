def place_order(conn, customer_code, sku, quantity):
    """Records an order, takes its goods out of stock and returns its number."""
    if quantity < 1:
        raise ValueError("the quantity must be at least 1")
    with conn:
        conn.execute("BEGIN IMMEDIATE")
        if not conn.execute("SELECT 1 FROM customers WHERE code = ?", (customer_code,)).fetchone():
            raise ValueError(f"unknown customer {customer_code}")
        product = conn.execute("SELECT * FROM products WHERE sku = ?", (sku,)).fetchone()
        if not product:
            raise ValueError(f"unknown product {sku}")
        if product["on_hand"] < quantity:
            raise ValueError(f"only {product['on_hand']} of {sku} in stock")
        conn.execute("UPDATE products SET on_hand = on_hand - ? WHERE sku = ?", (quantity, sku))
        return conn.execute(
            "INSERT INTO orders (customer_code, sku, quantity, total_cents) VALUES (?, ?, ?, ?)",
            (customer_code, sku, quantity, quantity * product["price_cents"]),
        ).lastrowid
