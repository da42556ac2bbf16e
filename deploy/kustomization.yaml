# Set the image to where you pushed it, then: kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - network-policy.yaml
images:
  - name: perfdecode
    newName: perfdecode
    newTag: 0.3.0
