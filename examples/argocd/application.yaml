# Set repoURL and path. Add the health checks in config/argocd first.
# This path has no Grafana resource. The Application stays Progressing until the namespace
# monitoring has one with the label instance=main, such as that of examples/kustomize.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: dashboards
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/dashboards.git
    targetRevision: main
    path: examples/overlays/production
  destination:
    server: https://kubernetes.default.svc
    namespace: monitoring
  syncPolicy:
    automated:
      # Removes old generations, and what was renamed. If Argo CD is in another cluster, leave PruneLast off.
      prune: true
      selfHeal: true
    retry:
      limit: 5
      # Retries take the newest commit. Otherwise a fix waits for five retries of the broken one.
      refresh: true
    syncOptions:
      # Client-side apply refuses a ConfigMap over 256 KiB.
      - ServerSideApply=true
      # Lets the first sync start before another Application has installed Hashboard's CRDs.
      - SkipDryRunOnMissingResource=true
      - CreateNamespace=true
