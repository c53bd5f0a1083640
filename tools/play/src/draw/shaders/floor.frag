#version 100
// The hexagonal floor, the walls, a game's boundary, and the void beyond them. Distances are in world pixels.
precision highp float;

varying vec2 local;  // from 0 to 1 across the window

uniform vec2 Camera; // its place within one period of the floor
uniform vec4 Walls;  // left, top, right and bottom, from the camera
uniform vec4 Boundary; // its centre from the camera, its radius, and 1 if there is one
uniform vec2 Reach;  // from the camera to the window's corner
uniform float Pixel; // the size of one of the window's pixels

const float TILE = 96.0;
const vec2 PAIR = vec2(1.0, 1.7320508);
const vec3 DANGER = vec3(1.0, 0.2, 0.3);

vec3 tiles(vec2 at) {
    // Two rectangular grids of centres, half a step apart: the nearer centre is this hexagon's.
    vec2 grid = at / TILE;
    vec2 a = (fract(grid / PAIR) - 0.5) * PAIR;
    vec2 b = (fract(grid / PAIR + 0.5) - 0.5) * PAIR;
    vec2 offset = dot(a, a) < dot(b, b) ? a : b;
    vec2 tile = mod(floor((grid - offset) / PAIR * 2.0 + 0.5), vec2(32.0, 16.0));
    float tone = fract(dot(tile, vec2(0.371, 0.618)) * (tile.x * 0.713 + tile.y * 1.37 + 3.1));

    float inside = (0.5 - max(abs(offset.x), dot(abs(offset), PAIR * 0.5))) * TILE - 2.5;
    float bevel = clamp(1.0 - inside / 4.0, 0.0, 1.0);
    vec3 face = vec3(0.072, 0.094, 0.158) * (0.9 + 0.22 * tone - offset.y * (0.25 + 0.9 * bevel));
    return mix(vec3(0.036, 0.046, 0.086), face, clamp(inside / Pixel + 0.5, 0.0, 1.0));
}

void main() {
    vec2 screen = local * 2.0 - 1.0;
    vec2 at = screen * Reach;
    vec3 paint = tiles(Camera + at) * (1.12 - 0.22 * dot(screen, screen));

    vec2 past = max(Walls.xy - at, at - Walls.zw);
    float outside = max(past.x, past.y);
    outside = mix(outside, max(outside, distance(at, Boundary.xy) - Boundary.z), Boundary.w);
    float stripe = clamp((abs(fract((Camera.x + at.x + at.y - Walls.y) / 96.0) - 0.5) - 0.25) * 68.0 / Pixel, 0.0, 1.0);
    vec3 beyond = DANGER * (0.06 + 0.11 * stripe * clamp(1.0 - outside / 320.0, 0.0, 1.0));
    paint = mix(paint, beyond, step(0.0, outside));
    float glow = clamp(1.0 - abs(outside) / 130.0, 0.0, 1.0);
    paint += DANGER * 0.45 * glow * glow * glow;
    paint = mix(paint, vec3(1.0, 0.55, 0.58), clamp((4.0 - abs(outside - 4.0)) / Pixel + 0.5, 0.0, 1.0));
    gl_FragColor = vec4(paint, 1.0);
}
