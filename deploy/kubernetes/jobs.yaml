# It trains only if the files have changed. Once it has expired, `kubectl apply` runs it again.
apiVersion: batch/v1
kind: Job
metadata: {name: segue-train}
spec:
  backoffLimit: 3
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: train
          image: segue-trainer
          command: [sh, /opt/segue/train.sh]
          workingDir: /var/lib/segue
          envFrom: [{configMapRef: {name: segue}}, {secretRef: {name: segue}}]
          resources: {requests: {cpu: "2", memory: 8Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts: [{name: shared, mountPath: /var/lib/segue}, {name: local, mountPath: /tmp}]
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: segue}}
        - {name: local, emptyDir: {}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: segue-refresh}
spec:
  schedule: "0 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
          containers:
            - name: refresh
              image: segue-trainer
              command: [segue, refresh]
              envFrom: [{configMapRef: {name: segue}}, {secretRef: {name: segue}}]
              resources: {requests: {cpu: "1", memory: 4Gi}}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
              volumeMounts: [{name: shared, mountPath: /var/lib/segue}, {name: local, mountPath: /tmp}]
          volumes:
            - {name: shared, persistentVolumeClaim: {claimName: segue}}
            - {name: local, emptyDir: {}}
