#version 100
// One bone of a snake, as a lit and scaly tube, or as the halo under it. Distances are in world pixels.
precision highp float;

varying vec2 local;   // along and across the bone
varying vec4 colour;  // black for the halo, white for the body
varying vec4 details; // the lean of its two joints, its length, and its distance from the head

uniform vec4 Base;
uniform vec4 Accent;
uniform vec4 Build;   // radius, length, pattern, and the size of one of the window's pixels
uniform vec4 State;   // opacity, 1 while boosting, and the phase of the boost's pulse

// From 1 at whole numbers to 0 halfway between them.
float zigzag(float x) {
    return abs(fract(x) - 0.5) * 2.0;
}

// Positive where the accent shows. `along` is in radii; `across` is 1 at the flank.
float pattern(float along, float across) {
    if (Build.z < 0.5) return (0.42 - zigzag(along / 2.6 + 0.06 * across * across)) * 1.3;
    if (Build.z < 1.5) return (0.85 - zigzag(along / 2.2) - across * 1.15) * 0.7;
    if (Build.z < 2.5) return (0.36 - zigzag((along - across * 0.9) / 1.7)) * 0.7;
    return 0.14 - abs(across - 0.42);
}

// The distance from the head, bent near each joint so that the skin runs on across it.
float from_head() {
    vec2 lean = details.xy * local.y;
    vec2 to_joints = vec2(local.x - lean.x, details.z + lean.y - local.x);
    float span = clamp(to_joints.x + to_joints.y, 1.0, 2.0 * Build.x);
    return details.w + local.x - dot(lean, clamp(1.0 - to_joints / span, 0.0, 1.0));
}

void main() {
    float travelled = from_head();
    float along = travelled / Build.x;
    float head = 1.0 - smoothstep(0.4, 2.2, along);
    float tail = clamp(1.0 - (Build.y - travelled) / (Build.x * 5.0), 0.0, 1.0);
    float radius = Build.x * (1.0 + 0.12 * head - 0.36 * tail * tail);
    float away = length(vec2(local.x - clamp(local.x, 0.0, details.z), local.y));
    float across = away / radius;
    float pulse = State.y * (0.65 + 0.35 * sin(along * 0.9 - State.z));

    if (colour.r < 0.5) {
        float shadow = 1.0 - smoothstep(0.7, 1.7, across);
        float glow = 1.0 - smoothstep(0.5, 1.95, across);
        gl_FragColor = vec4(Base.rgb * glow * pulse, 0.55 * shadow * (1.0 - State.y)) * State.x * State.x;
        return;
    }

    float blur = Build.w / Build.x;
    float accent = smoothstep(-blur, blur, min(pattern(along, across), along - 1.3 + 0.5 * across * across));
    vec3 paint = mix(Base.rgb, Accent.rgb, accent);

    // Scales crowd together toward the flanks, as on a cylinder, and fade out where they would shimmer.
    float around = across * (1.5 + 0.6 * across * across);
    float scales = min(1.0 - zigzag(along * 1.5 + around), 1.0 - zigzag(along * 1.5 - around));
    paint *= 1.0 - 0.16 * (1.0 - smoothstep(0.0, 0.5, scales)) * (1.0 - head) * (1.0 - smoothstep(0.08, 0.2, blur));

    float height = sqrt(max(1.0 - across * across, 0.0));
    float shine = 1.0 - smoothstep(0.0, 0.5, across);
    paint = paint * (0.36 + 0.68 * height) + 0.15 * shine + 0.22 * pulse * height;
    gl_FragColor = vec4(min(paint, 1.0), 1.0) * clamp((radius - away) / Build.w + 0.5, 0.0, 1.0) * State.x;
}
