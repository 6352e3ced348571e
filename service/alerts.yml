# Prometheus rules for the file that the metrics_file setting keeps. List this under rule_files.
groups:
  - name: gpuvigil
    rules:
      - alert: GpuvigilRegression
        expr: gpuvigil_finding{severity="error", regression="true"}
        for: 1m  # Whoever made the change often undoes it at once.
        labels:
          urgency: high
        annotations:
          # A finding's subject can be the package that did the harm, and not the one that suffers.
          summary: >-
            {{ with $labels.environment }}{{ . }} on {{ end }}{{ $labels.instance }} broke after
            {{ $labels.cause }} ({{ $labels.code }}: {{ $labels.subject }})
          description: As {{ $labels.user }}, `gpuvigil status` shows how to undo it.

      - alert: GpuvigilMachineFault
        expr: gpuvigil_finding{severity="error", regression="false", environment=""}
        for: 5m
        labels:
          urgency: high
        annotations:
          summary: "{{ $labels.instance }} has the fault {{ $labels.code }}"

      - alert: GpuvigilDoNotRestart
        expr: gpuvigil_next_boot{outlook="fails"} == 1
        for: 5m
        labels:
          urgency: low
        annotations:
          summary: "{{ $labels.instance }} would come up without NVIDIA's driver"

      # An agent writes its file every minute. One that was killed or hangs cannot say that it has stopped.
      - alert: GpuvigilStopped
        expr: gpuvigil_up == 0 or time() - gpuvigil_heartbeat_timestamp_seconds > 180
        for: 1m  # Long enough for a restart.
        labels:
          urgency: low
        annotations:
          summary: The agent of {{ $labels.user }} on {{ $labels.instance }} has stopped

      - alert: GpuvigilNeedsAttention
        expr: gpuvigil_paused == 1 or gpuvigil_notices > 0
        for: 6h
        labels:
          urgency: low
        annotations:
          summary: The agent of {{ $labels.user }} on {{ $labels.instance }} is paused or in trouble
