# Keeps 2 fresh rooms ready, in 3 to 50. A fresh room always matches allocation.yaml.
# A buffer of free seats would not do: they may all be in rooms that are draining or nearly full.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: krait
spec:
  fleetName: krait
  policy:
    type: Buffer
    buffer: {bufferSize: 2, minReplicas: 3, maxReplicas: 50}
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 5}
