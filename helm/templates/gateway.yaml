{{- $it := dict "root" $ "role" "gateway" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "ticketplan.metadata" (merge (pick .Values.service "annotations") $it) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "ticketplan.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "ticketplan.metadata" (merge (pick . "annotations") $it) | nindent 2 }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret | quote }}}
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "ticketplan.fullname" $ }}-gateway, port: {name: http}}
{{- end }}
{{- end }}
