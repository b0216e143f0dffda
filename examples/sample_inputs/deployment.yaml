# A synthetic workload, with faults on purpose.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-api
spec:
  replicas: 2
  selector:
    matchLabels:
      app: orders-api
  template:
    metadata:
      labels:
        app: orders-api
    spec:
      hostNetwork: true
      containers:
        - name: api
          image: registry.example.com/shop/orders-api:2.4.1
          ports:
            - containerPort: 8080
          env:
            - name: LOG_LEVEL
              value: info
          securityContext:
            privileged: true
            runAsUser: 0
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
