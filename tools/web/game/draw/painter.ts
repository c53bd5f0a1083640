// Quads for WebGL: gathered over a frame, uploaded once, and drawn in runs that share a shader.
// The shaders are krait-play's, so that both clients look alike.

import bodyShader from "../../../play/src/draw/shaders/body.frag";
import floorShader from "../../../play/src/draw/shaders/floor.frag";
import vertexShader from "../../../play/src/draw/shaders/quad.vert";
import shapeShader from "../../../play/src/draw/shaders/shape.frag";
import { Program, type Uniforms } from "./program.js";

/** Several times what the longest snakes in the thickest food need. Any more are not drawn. */
const MAX_QUADS = 1 << 15;
/** The vertex shader's attributes, and the floats in each. */
const ATTRIBUTES = { position: 2, texcoord: 2, color0: 4, normal: 4 };
const VERTEX_FLOATS = 12;
const QUAD_FLOATS = 4 * VERTEX_FLOATS;
/** Beyond this, sharpness gains nothing that an eye can see, and a phone gets hot. */
const MAX_PIXEL_RATIO = 3;
const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

type Shader = "floor" | "body" | "shape";

interface Run {
  shader: Shader;
  uniforms: Uniforms;
  firstQuad: number;
}

/** Places are in CSS pixels from the canvas's top left. */
export class Painter {
  width = 0;
  height = 0;
  /** The screen's pixels to a CSS pixel. */
  ratio = 1;
  readonly #canvas: HTMLCanvasElement;
  readonly #gl: WebGL2RenderingContext;
  readonly #vertices = new Float32Array(MAX_QUADS * QUAD_FLOATS);
  /** `null` until they are made, and again once the browser has taken the context away. */
  #programs: Record<Shader, Program> | null = null;
  #runs: Run[] = [];
  #floats = 0;

  private constructor(canvas: HTMLCanvasElement, gl: WebGL2RenderingContext) {
    [this.#canvas, this.#gl] = [canvas, gl];
    canvas.addEventListener("webglcontextlost", (event) => {
      // This asks for the context back.
      event.preventDefault();
      this.#programs = null;
    });
  }

  /** `null` without WebGL 2. */
  static create(canvas: HTMLCanvasElement): Painter | null {
    // The shaders smooth their own edges.
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    return gl && new Painter(canvas, gl);
  }

  #setUp(): Record<Shader, Program> {
    const gl = this.#gl;
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    let offset = 0;
    for (const [location, size] of Object.values(ATTRIBUTES).entries()) {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, gl.FLOAT, false, 4 * VERTEX_FLOATS, 4 * offset);
      offset += size;
    }
    const corners = [0, 1, 2, 0, 2, 3];
    const indices = Uint32Array.from({ length: 6 * MAX_QUADS }, (_, at) => 4 * Math.floor(at / 6) + corners[at % 6]);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    const program = (source: string): Program => new Program(gl, vertexShader, source, Object.keys(ATTRIBUTES));
    return { floor: program(floorShader), body: program(bodyShader), shape: program(shapeShader) };
  }

  /** Starts a frame. Tells whether one can be drawn. */
  begin(): boolean {
    const canvas = this.#canvas;
    [this.width, this.height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    if (this.#gl.isContextLost()) return false;
    this.#programs ??= this.#setUp();
    if (!Object.values(this.#programs).every((program) => program.isUsable)) return false;
    this.ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const [width, height] = [Math.round(this.width * this.ratio), Math.round(this.height * this.ratio)];
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    [this.#runs, this.#floats] = [[], 0];
    return true;
  }

  /** The quads that follow are drawn with this. */
  use(shader: Shader, uniforms: Uniforms): void {
    this.#runs.push({ shader, uniforms, firstQuad: this.#floats / QUAD_FLOATS });
  }

  /** Four in a row make a quad. What `u`, `v` and the details `a` to `d` mean is up to the shader. */
  vertex(x: number, y: number, u: number, v: number, rgb: number, alpha: number, a: number, b: number, c: number, d: number): void {
    const out = this.#vertices;
    let at = this.#floats;
    if (at === out.length) return;
    out[at++] = x;
    out[at++] = y;
    out[at++] = u;
    out[at++] = v;
    out[at++] = rgb >> 16;
    out[at++] = (rgb >> 8) & 255;
    out[at++] = rgb & 255;
    out[at++] = 255 * alpha;
    out[at++] = a;
    out[at++] = b;
    out[at++] = c;
    out[at++] = d;
    this.#floats = at;
  }

  disc(x: number, y: number, radius: number, rgb: number, alpha = 1): void {
    this.#shape(x, y, radius, rgb, alpha, 0);
  }

  /** Light, which fades toward its edge and adds to what is behind it. */
  glow(x: number, y: number, radius: number, rgb: number, alpha: number): void {
    this.#shape(x, y, radius, rgb, alpha, 1);
  }

  /** A circle of dots, turned by `angle`. */
  dottedRing(x: number, y: number, radius: number, dots: number, dotRadius: number, angle: number, rgb: number, alpha = 1): void {
    for (let dot = 0; dot < dots; dot++) {
      const way = angle + (2 * Math.PI * dot) / dots;
      this.disc(x + radius * Math.cos(way), y + radius * Math.sin(way), dotRadius, rgb, alpha);
    }
  }

  #shape(x: number, y: number, radius: number, rgb: number, alpha: number, glows: number): void {
    if (this.#runs.at(-1)?.shader !== "shape") this.use("shape", {});
    // The shader smooths the edge over one unit, so it gets the screen's own pixels, and one more for that edge.
    const size = radius * this.ratio;
    const far = size + 1;
    const reach = far / this.ratio;
    this.vertex(x - reach, y - reach, -far, -far, rgb, alpha, size, size, size, glows);
    this.vertex(x + reach, y - reach, far, -far, rgb, alpha, size, size, size, glows);
    this.vertex(x + reach, y + reach, far, far, rgb, alpha, size, size, size, glows);
    this.vertex(x - reach, y + reach, -far, far, rgb, alpha, size, size, size, glows);
  }

  finish(): void {
    const [gl, programs] = [this.#gl, this.#programs];
    if (!programs) return;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.bufferData(gl.ARRAY_BUFFER, this.#vertices, gl.STREAM_DRAW, 0, this.#floats);
    const projection = [2 / this.width, 0, 0, 0, 0, -2 / this.height, 0, 0, 0, 0, 1, 0, -1, 1, 0, 1];
    for (const program of Object.values(programs)) program.use({ Model: IDENTITY, Projection: projection });
    this.#runs.forEach(({ shader, uniforms, firstQuad }, index) => {
      const end = this.#runs[index + 1]?.firstQuad ?? this.#floats / QUAD_FLOATS;
      programs[shader].use(uniforms);
      gl.drawElements(gl.TRIANGLES, 6 * (end - firstQuad), gl.UNSIGNED_INT, 24 * firstQuad);
    });
  }
}
