# Rooms of 500 bots and up to 100 players. Set `image` to where you pushed yours.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: krait
spec:
  replicas: 3
  # An update never replaces a room that has been allocated. It gets this label, and then drains.
  allocationOverflow:
    labels: {krait-replaced: "true"}
  template:
    spec:
      ports:
        - {name: game, portPolicy: Dynamic, protocol: UDP, containerPort: 7777}
      health: {initialDelaySeconds: 5, periodSeconds: 5, failureThreshold: 3}
      counters:
        players: {count: 0, capacity: 100}
      # A room drains on SIGTERM, so its node may be upgraded or scaled away.
      eviction: {safe: Always}
      template:
        spec:
          # At least 10 s above --drain-seconds.
          terminationGracePeriodSeconds: 300
          containers:
            - name: krait
              image: krait:0.1.0
              args:
                - serve
                - --agones
                - --bind=0.0.0.0:7777
                - --max-players=100
                - --threads=1
                - --drain-seconds=280
                - --log-format=json
              # No CPU limit: throttling would stall ticks.
              resources:
                requests: {cpu: 250m, memory: 128Mi}
                limits: {memory: 256Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
