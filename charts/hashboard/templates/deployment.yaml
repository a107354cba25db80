{{- $ca := include "hashboard.downloadCAVolume" . }}
{{- $volumes := .Values.extraVolumes | default list }}
{{- with $ca }}{{ $volumes = prepend $volumes (fromJson .) }}{{ end }}
{{- $labels := mergeOverwrite (dict) (.Values.commonLabels | default dict) (.Values.podLabels | default dict) }}
{{- /* These defaults are not in values.yaml, which an upgrade with --reuse-values doesn't read. */}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- range $field, $value := .Values.podSecurityContext }}{{ $_ := set $security $field $value }}{{ end }}
{{- /* The API server accepts this pair, and only the kubelet refuses it. */}}
{{- if and $security.runAsNonRoot (eq (toString $security.runAsUser) "0") }}
{{- fail "podSecurityContext.runAsUser: 0 needs runAsNonRoot: false, or the pod can't start" }}
{{- end }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with (.Values.downloadCA).pem }}{{ $_ := set $annotations "checksum/download-ca" (sha256sum .) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "hashboard.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ include "hashboard.name" . }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ include "hashboard.name" . }}
        {{- with $labels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "hashboard.name" . }}
      securityContext:
        {{- toYaml $security | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
      containers:
        - name: hashboard
          image: {{ include "hashboard.image" . | quote }}
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            - run
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            {{- with .Values.watchNamespaces }}
            - {{ print "--watch-namespaces=" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.watchLabelSelector }}
            - {{ print "--watch-label-selector=" . | quote }}
            - --kube-auth-service-account=hashboard-kube-auth{{ include "hashboard.shard" $ }}
            {{- end }}
            {{- range $name, $value := .Values.flags }}
            {{- if or $value (kindIs "bool" $value) }}
            - {{ printf "--%s=%s" (kebabcase $name) (join "," $value) | quote }}
            {{- end }}
            {{- end }}
            {{- if $ca }}
            - --download-ca-file=/etc/hashboard/download-ca/ca.crt
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.env }}
          env: {{ toJson . }}
          {{- end }}
          {{- if or $ca .Values.extraVolumeMounts }}
          volumeMounts:
            {{- if $ca }}
            - name: download-ca
              mountPath: /etc/hashboard/download-ca
              readOnly: true
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
