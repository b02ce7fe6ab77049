SELLER = "@company@ Ltd"
CURRENCY = "@currency@"
VAT_PERCENT = "@vat@"
PAYMENT_TERMS = "net @terms@"
