# What Grafana's browser writes, or leaves out, when nobody has set a field. An empty text,
# list or object counts as a default too, unless another default is listed here.
dashboard:
  editable: true
  fiscalYearStartMonth: 0
  graphTooltip: 0
  liveNow: false
  preload: false
  refresh: {oneOf: ["", false]}
  timezone: {oneOf: ["", browser]}
  time: {from: now-6h, to: now}
  timepicker:
    hidden: false
    refresh_intervals: &intervals [5s, 10s, 30s, 1m, 5m, 15m, 30m, 1h, 2h, 1d]
  cursorSync: "Off"
  timeSettings:
    from: now-6h
    to: now
    timezone: {oneOf: ["", browser]}
    autoRefreshIntervals: *intervals
    fiscalYearStartMonth: 0
    hideTimepicker: false

# The browser adds this query to a dashboard that lacks it. Schema v2 has its target as query.spec.
builtInAnnotation:
  enable: true
  hide: true
  iconColor: rgba(0, 211, 255, 1)
  name: Annotations & Alerts
  target: {limit: 100, matchAny: false, type: dashboard}

annotation:
  hide: false
  builtIn: false

variable:
  hide: {oneOf: [0, dontHide]}
  sort: {oneOf: [0, disabled]}
  skipUrlSync: false
  multi: false
  includeAll: false
  allowCustomValue: true
  auto: false
  auto_count: 30
  auto_min: 10s
  regexApplyTo: value
  valuesFormat: csv

query:
  hide: false
  hidden: false

panel:
  transparent: false
  collapsed: false
  hideTimeOverride: false
  fieldConfig:
    defaults:
      thresholds:
        mode: absolute
        steps: [{color: green}, {color: red, value: 80}]

# These are added to the defaults of a panel, by its type.
plugins:
  timeseries:
    options:
      legend: &legend {displayMode: list, placement: bottom, showLegend: true}
      tooltip: &tooltip {mode: single, sort: none, hideZeros: false}
    fieldConfig:
      defaults:
        color: &classic {mode: palette-classic}
        custom:
          <<: &axis
            axisBorderShow: false
            axisCenteredZero: false
            axisColorMode: text
            axisPlacement: auto
            gradientMode: none
            hideFrom: &shown {legend: false, tooltip: false, viz: false}
            lineWidth: 1
            scaleDistribution: {type: linear}
            thresholdsStyle: {mode: "off"}
          barAlignment: 0
          barWidthFactor: 0.6
          drawStyle: line
          fillOpacity: 0
          insertNulls: false
          lineInterpolation: linear
          pointSize: 5
          showPoints: auto
          showValues: false
          spanNulls: false
          stacking: {group: A, mode: none}
  barchart:
    options:
      barRadius: 0
      barWidth: 0.97
      fullHighlight: false
      groupWidth: 0.7
      legend: *legend
      orientation: auto
      showValue: auto
      stacking: none
      tooltip: *tooltip
      xTickLabelRotation: 0
      xTickLabelSpacing: 0
    fieldConfig:
      defaults:
        color: *classic
        custom: {<<: *axis, fillOpacity: 80}
  stat:
    options:
      colorMode: value
      graphMode: area
      justifyMode: auto
      orientation: auto
      percentChangeColorMode: standard
      reduceOptions: &reduce {calcs: [lastNotNull], values: false}
      showPercentChange: false
      textMode: auto
      wideLayout: true
    fieldConfig: &byThresholds
      defaults:
        color: {mode: thresholds}
  gauge:
    options:
      minVizHeight: 75
      minVizWidth: 75
      orientation: auto
      reduceOptions: *reduce
      showThresholdLabels: false
      showThresholdMarkers: true
      sizing: auto
    fieldConfig: *byThresholds
  bargauge:
    options:
      displayMode: gradient
      legend: {displayMode: list, placement: bottom, showLegend: false}
      maxVizHeight: 300
      minVizHeight: 16
      minVizWidth: 8
      namePlacement: auto
      orientation: auto
      reduceOptions: *reduce
      showUnfilled: true
      sizing: auto
      valueMode: color
    fieldConfig: *byThresholds
  piechart:
    options:
      legend: *legend
      pieType: pie
      reduceOptions: *reduce
      sort: desc
      tooltip: *tooltip
    fieldConfig:
      defaults:
        color: *classic
        custom: {hideFrom: *shown}
  table:
    options:
      cellHeight: sm
      footer: {countRows: false, reducer: [sum], show: false}
      showHeader: true
    fieldConfig:
      defaults:
        color: {mode: thresholds}
        custom: {align: auto, cellOptions: {type: auto}, inspect: false}
  text:
    options:
      code: {language: plaintext, showLineNumbers: false, showMiniMap: false}
      content: "# Title\n\nFor markdown syntax help: [commonmark.org/help](https://commonmark.org/help/)"
      mode: markdown
  # prettifyLogMessage is left out, because its default depends on the release.
  logs:
    options:
      dedupStrategy: none
      enableInfiniteScrolling: false
      enableLogDetails: true
      showCommonLabels: false
      showLabels: false
      showTime: false
      sortOrder: Descending
      wrapLogMessage: false
