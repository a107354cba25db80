uid: shop-overview
title: Overview
schemaVersion: 39
panels:
  - id: 1
    gridPos: {x: 0, "y": 0, w: 8, h: 6}
    libraryPanel: {uid: orders, name: Orders a minute}
