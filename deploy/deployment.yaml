apiVersion: apps/v1
kind: Deployment
metadata:
  name: perfdecode
  labels:
    app.kubernetes.io/name: perfdecode
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: perfdecode
  template:
    metadata:
      labels:
        app.kubernetes.io/name: perfdecode
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before SIGTERM, the 90 s drain, and a little to spare.
      terminationGracePeriodSeconds: 100
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: perfdecode
          image: perfdecode
          args: [serve]
          env:
            - {name: PERFDECODE_LISTEN, value: "0.0.0.0:8080"}
            # A pod sees all the node's cores, so say how many are its own.
            - {name: PERFDECODE_WORKERS, value: "2"}
            - {name: PERFDECODE_MAX_MEMORY, value: 1GiB}
            - {name: PERFDECODE_MAX_SPOOL, value: 8GiB}
            - {name: PERFDECODE_MAX_UNPACKED, value: 4GiB}
            - {name: PERFDECODE_SPOOL_DIR, value: /spool}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 4608Mi, ephemeral-storage: 16Gi}
            # A decode may have a worker and an unpacker. The kernel holds each to 64 MiB more than
            # PERFDECODE_MAX_MEMORY. This is all four at that limit, and 256 MiB for the rest.
            limits: {memory: 4608Mi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Lets the Service stop sending requests before the drain refuses them. Needs 1.30.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: spool, mountPath: /spool}
      volumes:
        - name: spool
          # The spool, and a bundle in each worker.
          emptyDir: {sizeLimit: 17Gi}
