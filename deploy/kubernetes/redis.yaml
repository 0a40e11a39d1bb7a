apiVersion: apps/v1
kind: StatefulSet
metadata: {name: segue-redis}
spec:
  serviceName: segue-redis
  selector: {matchLabels: {app: segue-redis}}
  template:
    metadata: {labels: {app: segue-redis}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999}
      containers:
        - name: redis
          image: redis:7-alpine
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --save, "", --appendonly, "yes",
                    --appendfsync, always, --maxmemory, 3gb, --maxmemory-policy, noeviction,
                    --lazyfree-lazy-expire, "yes"]
          env:
            - {name: REDISCLI_AUTH, valueFrom: {secretKeyRef: {name: segue, key: REDIS_PASSWORD}}}
          ports: [{name: redis, containerPort: 6379}]
          # It has no liveness probe, as loading a large file takes minutes.
          readinessProbe:
            exec: {command: [sh, -c, redis-cli -p 6379 ping | grep -q PONG]}
          # Twice maxmemory, for the pages that change while it rewrites its file.
          resources: {requests: {cpu: "1", memory: 6Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: segue-redis}
spec:
  selector: {app: segue-redis}
  ports: [{port: 6379, targetPort: redis}]
