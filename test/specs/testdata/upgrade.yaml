# Every kind of the released commit, with the features that leave something in Grafana or in a pod.
# The released CRDs must accept all of it. The Grafana "main" is the stand-in.
apiVersion: hashboard.dev/v1beta1
kind: GrafanaFolder
metadata: {name: company}
spec:
  instanceSelector: {matchLabels: {instance: main}}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaFolder
metadata: {name: team}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  uid: team
  title: Team
  parentFolderRef: company
  permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'
---
apiVersion: v1
kind: Secret
metadata: {name: db-mmmmmmmmmm}
stringData: {user: reader, password: hunter2}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDatasource
metadata: {name: metrics}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  datasource:
    type: prometheus
    url: http://prometheus.example.com
    isDefault: true
    jsonData: {timeInterval: 30s, big: 9007199254740993}
  # Only text is filled in, because a value for a number or a boolean has been converted since the release.
  valuesFrom:
    - {targetPath: basicAuthUser, valueFrom: {secretKeyRef: {name: db, key: user}}}
    - {targetPath: secureJsonData.basicAuthPassword, valueFrom: {secretKeyRef: {name: db, key: password}}}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaLibraryPanel
metadata: {name: orders}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  folderRef: team
  json: '{"uid": "orders", "type": "stat", "title": "Orders"}'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-mmmmmmmmmm, labels: {dashboard: shop}}
data:
  shop.json: |
    {"uid": "shop", "title": "Shop <&> 店", "one": 1.0, "tags": ["a"],
     "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
     "__elements": {"own": {"uid": "own", "name": "Own", "kind": 1, "model": {"type": "text", "title": "Own"}}},
     "templating": {"list": [{"name": "cluster", "type": "textbox"}]},
     "panels": [{"id": 1, "title": "Sales", "datasource": {"uid": "${DS}"}},
                {"id": 2, "libraryPanel": {"uid": "orders"}}, {"id": 3, "libraryPanel": {"uid": "own"}}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: layer-tttttttttt}
data: {values.yaml: "{tags: [prod], time: {from: now-1h, to: now}}"}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: shop}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  configMapSelector: {matchLabels: {dashboard: shop}}
  folderRef: team
  valuesFrom: [{configMapRef: {name: layer}}]
  values: {editable: false}
  variables: [{name: cluster, value: prod}]
  patches: [{op: replace, path: /panels/0/title, value: Revenue}]
  permissions: '{"items": [{"role": "Editor", "permission": 1}]}'
  publicSharing: {accessToken: 0f8fad5bd9cb469fa16570867728950e}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: derived}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  folder: A/B
  json: '{"title": "No uid", "panels": []}'
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: edited}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  driftPolicy: Report
  json: '{"uid": "edited", "title": "Declared", "panels": []}'
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: v2}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  json: |
    {"apiVersion": "dashboard.grafana.app/v2beta1", "kind": "Dashboard", "metadata": {"name": "v2"},
     "spec": {"title": "V2", "elements": {}, "layout": {"kind": "GridLayout", "spec": {"items": []}}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: members-bbbbbbbbbb, labels: {grafana_dashboard: "1"}, annotations: {grafana_folder: Members}}
data:
  named.json: '{"uid": "member", "title": "Member", "panels": []}'
  derived.yaml: '{title: Member with no uid, panels: []}'
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboardSet
metadata: {name: all}
spec:
  instanceSelector: {matchLabels: {instance: main}}
  configMapSelector: {matchLabels: {grafana_dashboard: "1"}}
  values: {editable: false}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings-mmmmmmmmmm}
data: {values.yaml: "smtp: {enabled: true, host: mail.example.com}"}
---
apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata: {name: team}
spec:
  config: {log: {level: warn}}
  configFrom: [{configMapRef: {name: settings}}]
  plugins: [{name: grafana-clock-panel, version: 2.1.0}]
  persistentVolumeClaim: {}
  deployment:
    spec:
      template:
        spec:
          containers:
            - name: grafana
              env: [{name: DB_USER, valueFrom: {secretKeyRef: {name: db-mmmmmmmmmm, key: user}}}]
