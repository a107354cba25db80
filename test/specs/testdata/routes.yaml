# As much of OpenShift's Route as the tests need. Nothing here generates a host or admits a Route.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.route.openshift.io
spec:
  group: route.openshift.io
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [to]
              properties:
                host: {type: string}
                path: {type: string}
                wildcardPolicy: {type: string, default: None}
                to:
                  type: object
                  properties: {kind: {type: string}, name: {type: string}, weight: {type: integer, default: 100}}
                port:
                  type: object
                  properties: {targetPort: {x-kubernetes-int-or-string: true}}
                tls:
                  type: object
                  properties: {termination: {type: string, enum: [edge, reencrypt, passthrough]}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
