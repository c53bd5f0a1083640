# Finds a room for one player: one in play with seats to spare, or else a fresh one.
# allocate.sh sends it, and again while it finds none.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  selectors:
    - gameServerState: Allocated
      matchLabels:
        agones.dev/fleet: krait
        agones.dev/sdk-krait-draining: "false"
      # The margin is for players who have been sent to the room and are not yet counted.
      counters:
        players: {minAvailable: 10}
    - gameServerState: Ready
      matchLabels:
        agones.dev/fleet: krait
        agones.dev/sdk-krait-draining: "false"
