title: Shop
panels:
  - {id: 1, type: stat, title: Orders, gridPos: {x: 0, "y": 0, w: 6, h: 4}}
  - {id: 2, type: stat, title: Revenue, gridPos: {x: 6, "y": 0, w: 6, h: 4}}
  - {id: 3, type: gauge, title: Conversion, gridPos: {x: 12, "y": 0, w: 6, h: 4}}
  - {id: 4, type: stat, title: Open carts, gridPos: {x: 18, "y": 0, w: 6, h: 4}}
  - {id: 5, type: row, title: Checkout, gridPos: {x: 0, "y": 4, w: 24, h: 1}}
  - id: 6
    type: timeseries
    title: Latency
    gridPos: {x: 0, "y": 5, w: 14, h: 7}
    fieldConfig: {defaults: {unit: ms}}
    targets: [{refId: A, expr: "histogram_quantile(0.95, rate(checkout_bucket[5m]))"}]
  - {id: 7, type: timeseries, title: Errors, gridPos: {x: 14, "y": 5, w: 10, h: 7}}
  - {id: 8, type: table, title: Payment providers, gridPos: {x: 0, "y": 12, w: 12, h: 6}}
  - {id: 9, type: logs, title: Failed payments, gridPos: {x: 12, "y": 12, w: 12, h: 6}}
  - id: 10
    type: row
    title: Warehouse
    collapsed: true
    gridPos: {x: 0, "y": 18, w: 24, h: 1}
    panels:
      - {id: 11, type: barchart, title: Stock, gridPos: {x: 0, "y": 19, w: 24, h: 6}}
