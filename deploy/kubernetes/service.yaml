apiVersion: apps/v1
kind: Deployment
metadata: {name: segue}
spec:
  selector: {matchLabels: {app: segue}}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata:
      labels: {app: segue}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      terminationGracePeriodSeconds: 20
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: segue}}
      containers:
        - name: segue
          image: segue-service
          command: [segue, serve, --host, 0.0.0.0, --port, "8000", --workers, "2"]
          envFrom: [{configMapRef: {name: segue}}, {secretRef: {name: segue}}]
          ports: [{name: http, containerPort: 8000}]
          # A start copies the version, and may import its users and read the archive.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 450}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 30, timeoutSeconds: 10}
          # Requests go on arriving until the proxies have heard that the pod is leaving.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          resources: {requests: {cpu: "2", memory: 3Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts: [{name: shared, mountPath: /var/lib/segue}, {name: local, mountPath: /tmp}]
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: segue}}
        - {name: local, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: segue}
spec:
  selector: {app: segue}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: segue}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: segue}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: segue}
spec:
  selector: {matchLabels: {app: segue}}
  maxUnavailable: 1
