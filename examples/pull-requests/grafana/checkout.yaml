uid: shop-checkout
title: Checkout
tags: [shop]
schemaVersion: 39
links:
  - {type: dashboards, title: Shop, tags: [shop]}
panels:
  - id: 1
    type: timeseries
    title: Latency, 95th percentile
    gridPos: {x: 0, "y": 0, w: 24, h: 8}
    targets:
      - refId: A
        expr: histogram_quantile(0.95, sum by (le) (rate(shop_checkout_seconds_bucket[5m])))
