analytics:
  reporting_enabled: false
users:
  default_theme: light
