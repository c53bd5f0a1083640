#version 100
// A box with round corners, as paint or as light.
precision highp float;

varying vec2 local;   // pixels from its middle
varying vec4 colour;
varying vec4 details; // half its width and height, the corners' radius, and 1 for light

void main() {
    vec2 corner = abs(local) - details.xy + details.z;
    float inside = details.z - length(max(corner, 0.0)) - min(max(corner.x, corner.y), 0.0);
    float depth = clamp(inside / max(details.z, 0.001), 0.0, 1.0);
    float cover = colour.a * mix(clamp(inside + 0.5, 0.0, 1.0), depth * depth, details.w);
    gl_FragColor = vec4(colour.rgb, 1.0 - details.w) * cover;
}
