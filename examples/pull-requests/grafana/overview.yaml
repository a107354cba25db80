uid: shop-overview
title: Overview
tags: [shop]
schemaVersion: 39
links:
  - {type: link, title: Checkout, url: /d/shop-checkout/checkout}
panels:
  - id: 1
    gridPos: {x: 0, "y": 0, w: 8, h: 6}
    libraryPanel: {uid: orders, name: Orders a minute}
