// A pair of shaders, and their uniforms by name.

/** A float, a vector of two or four, or a matrix of sixteen. */
export type Uniforms = Record<string, number | number[]>;

export class Program {
  readonly isUsable: boolean;
  readonly #gl: WebGL2RenderingContext;
  readonly #program: WebGLProgram;
  readonly #locations = new Map<string, WebGLUniformLocation | null>();

  /** Each of `attributes` gets the location of its place in that list. */
  constructor(gl: WebGL2RenderingContext, vertexSource: string, fragmentSource: string, attributes: string[]) {
    [this.#gl, this.#program] = [gl, gl.createProgram()];
    for (const [kind, source] of [[gl.VERTEX_SHADER, vertexSource], [gl.FRAGMENT_SHADER, fragmentSource]] as const) {
      const shader = gl.createShader(kind) as WebGLShader;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.#program, shader);
    }
    attributes.forEach((name, location) => gl.bindAttribLocation(this.#program, location, name));
    gl.linkProgram(this.#program);
    this.isUsable = gl.getProgramParameter(this.#program, gl.LINK_STATUS) === true;
    if (!this.isUsable) console.error(gl.getProgramInfoLog(this.#program));
  }

  use(uniforms: Uniforms): void {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const [name, value] of Object.entries(uniforms)) {
      if (!this.#locations.has(name)) this.#locations.set(name, gl.getUniformLocation(this.#program, name));
      const location = this.#locations.get(name) ?? null;
      if (typeof value === "number") gl.uniform1f(location, value);
      else if (value.length === 2) gl.uniform2fv(location, value);
      else if (value.length === 4) gl.uniform4fv(location, value);
      else gl.uniformMatrix4fv(location, false, value);
    }
  }
}
