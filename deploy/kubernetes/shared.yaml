apiVersion: v1
kind: ConfigMap
metadata: {name: segue}
data:
  SEGUE_MODEL_STORE: /var/lib/segue/models
  SEGUE_DATA_DIR: /var/lib/segue/data
  # The root file system is read-only, and /tmp is each pod's own.
  SEGUE_LOCAL_DIR: /tmp/segue
  NUMBA_CACHE_DIR: /tmp/numba
  # The network of your ingress's pods. Until it is set, all visitors share one rate limit.
  SEGUE_TRUSTED_PROXIES: ""
  # Files on the shared volume. With none, the first version is the demo.
  SEGUE_EVENTS: ""
  SEGUE_ITEMS: ""
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: segue}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
