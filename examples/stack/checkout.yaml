# As exported for sharing: the input resolves to the default Prometheus datasource.
__inputs:
  - {name: DS_PROMETHEUS, type: datasource, pluginId: prometheus}
uid: shop-checkout
title: Checkout
schemaVersion: 39
panels:
  - id: 1
    type: timeseries
    title: Latency, 95th percentile
    gridPos: {x: 0, "y": 0, w: 24, h: 8}
    datasource: {type: prometheus, uid: "${DS_PROMETHEUS}"}
    targets:
      - expr: histogram_quantile(0.95, sum by (le) (rate(shop_checkout_seconds_bucket[5m])))
