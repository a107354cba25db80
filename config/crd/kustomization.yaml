# `make generate` writes bases/. A new kind needs a line here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/hashboard.dev_grafanaalertrulegroups.yaml
  - bases/hashboard.dev_grafanacontactpoints.yaml
  - bases/hashboard.dev_grafanadashboards.yaml
  - bases/hashboard.dev_grafanadashboardsets.yaml
  - bases/hashboard.dev_grafanadatasources.yaml
  - bases/hashboard.dev_grafanafolders.yaml
  - bases/hashboard.dev_grafanalibrarypanels.yaml
  - bases/hashboard.dev_grafanamanifests.yaml
  - bases/hashboard.dev_grafanamutetimings.yaml
  - bases/hashboard.dev_grafananotificationpolicies.yaml
  - bases/hashboard.dev_grafananotificationpolicyroutes.yaml
  - bases/hashboard.dev_grafananotificationtemplates.yaml
  - bases/hashboard.dev_grafanaprovisioningsets.yaml
  - bases/hashboard.dev_grafanas.yaml
  - bases/hashboard.dev_grafanaserviceaccounts.yaml
  - bases/hashboard.dev_grafanateams.yaml
