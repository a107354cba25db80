uid: orders
title: Orders a minute
type: stat
datasource: {type: prometheus, uid: prometheus}
targets:
  - expr: sum(rate(shop_orders_total[5m])) * 60
