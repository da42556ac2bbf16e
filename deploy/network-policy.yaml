# The service never makes a connection, not even for DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: perfdecode
  labels:
    app.kubernetes.io/name: perfdecode
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: perfdecode
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: http
  egress: []
