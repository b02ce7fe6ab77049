/^from decimal/d
/^CENT = /,+1d
s/return Decimal(prices\[limit\])/return prices[limit]/
s/(base \* Decimal(rates\["fuel_percent"\]) \/ 100)\.quantize(CENT, ROUND_HALF_UP)/round(base * rates["fuel_percent"] \/ 100, 2)/
s/Decimal(rates\["oversize"\]\["fee"\])/rates["oversize"]["fee"]/
