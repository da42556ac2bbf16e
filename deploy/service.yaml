apiVersion: v1
kind: Service
metadata:
  name: perfdecode
  labels:
    app.kubernetes.io/name: perfdecode
spec:
  selector:
    app.kubernetes.io/name: perfdecode
  ports:
    - {name: http, port: 80, targetPort: http}
