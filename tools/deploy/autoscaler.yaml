# Keeps 200 seats free, in 3 to 50 rooms of 100.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: krait
spec:
  fleetName: krait
  policy:
    type: Counter
    counter: {key: players, bufferSize: 200, minCapacity: 300, maxCapacity: 5000}
