BEGIN {
    for (month = 3; month <= 5; month++) {
        file = "data/@supplier@-2026-0" month ".csv"
        print "meter_id,taken_at,value,unit" > file
        for (day = 1; day <= (month == 4 ? 30 : 31); day++) {
            at = sprintf("2026-%02d-%02dT00:00:00Z", month, day)
            swing = (day * 37 + month * @peak_kwh@) % 41
            printf "M-101,%s,%d.%d,kWh\n", at, 58 + swing, swing % 10 > file
            printf "M-102,%s,%d,Wh\n", at, 21040 + swing * 235 > file
            printf "M-201,%s,%d,MJ\n", at, (day == 28 ? @boiler_mj@ : 380 + swing * 3) > file
        }
    }
}
