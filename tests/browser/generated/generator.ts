// Generates random, well-typed shaders with many side effects and divergent control flow. Their only undefined behavior
// is operand evaluation order, and every float stays a small integer, so results are exact.

const NUMERIC_TYPES = ['int', 'uint', 'float', 'ivec2', 'vec3'] as const;
const TYPES = [...NUMERIC_TYPES, 'bool', 'mat2', 'Pair', 'int[3]'] as const;
type Type = (typeof TYPES)[number];

interface Variable {
  name: string;
  type: Type;
  isReadOnly?: boolean;
}

interface Callee {
  name: string;
  result: Type;
  params: { type: Type; direction: string }[];
}

class Generator {
  #state: number;
  #nameCount = 0;
  #scope: Variable[] = [];
  #callees: Callee[] = [];
  #returnType: Type | undefined;

  constructor(
    seed: number,
    readonly avoidsDoWhile: boolean,
  ) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  #randomInt(limit: number): number {
    this.#state = (Math.imul(this.#state, 747796405) + 2891336453) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x45d9f3b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % limit;
  }

  #pick<T>(choices: readonly T[]): T {
    return choices[this.#randomInt(choices.length)];
  }

  #generateOneOf(...choices: (() => string)[]): string {
    return this.#pick(choices)();
  }

  #generateLiteral(type: Type): string {
    const small = () => this.#randomInt(9);
    return {
      int: () => this.#pick([`${small()}`, `(-${small()})`, '0x7ffffff1']),
      uint: () => this.#pick([`${small()}u`, '0x9e3779b9u']),
      float: () => `${small()}.`,
      bool: () => this.#pick(['true', 'false']),
      ivec2: () => `ivec2(${small()}, ${small()})`,
      vec3: () => `vec3(${small()}, ${small()}, -${small()})`,
      mat2: () => `mat2(${small()}, 1, -1, ${small()})`,
      Pair: () => `Pair(${small()}, vec3(${small()}))`,
      'int[3]': () => `int[](${small()}, ${small()}, ${small()})`,
    }[type]();
  }

  /** Never a constant, so that it may be out of range. */
  #generateIndex(depth: number): string {
    return `(${this.#generateExpression('int', depth - 1)} ^ pixel.y) & 3`;
  }

  /** A variable, or a member or component of one. A global of every type exists, so this always succeeds. */
  #generateLvalue(type: Type, depth: number, isWritten: boolean): string {
    const variable = (of: Type) =>
      this.#pick(this.#scope.filter((entry) => entry.type === of && !(isWritten && entry.isReadOnly))).name;
    const part = (of: Type) => this.#generateLvalue(of, depth, isWritten);
    const parts: Partial<Record<Type, (() => string)[]>> = {
      int: [
        () => `${part('ivec2')}.y`,
        () => `${variable('Pair')}.id`,
        () => `${variable('int[3]')}[${this.#generateIndex(depth)}]`,
      ],
      float: [
        () => `${part('vec3')}.${this.#pick(['x', 'z'])}`,
        () => `${variable('vec3')}[(${this.#generateIndex(depth)}) % 3]`,
        () => `${variable('mat2')}[1].x`,
      ],
      ivec2: [() => `${variable('ivec2')}.yx`],
      vec3: [() => `${variable('vec3')}.zxy`, () => `${variable('Pair')}.at`],
    };
    return depth > 0 && parts[type] && this.#randomInt(2) ? this.#generateOneOf(...parts[type]) : variable(type);
  }

  /** Clamps floats, so that stored values remain exact. */
  #generateBounded(type: Type, depth: number): string {
    const value = this.#generateExpression(type, depth);
    return type === 'float' || type === 'vec3' ? `clamp(${value}, -9., 9.)` : value;
  }

  #generateAssignment(type: Type, depth: number): string {
    const lvalue = () => this.#generateLvalue(type, depth, true);
    const assign = () => `${lvalue()} = ${this.#generateBounded(type, depth - 1)}`;
    if (!NUMERIC_TYPES.some((number) => number === type)) return assign();
    const operators = type === 'float' || type === 'vec3' ? ['+=', '-='] : ['+=', '-=', '*=', '^=', '|='];
    return this.#generateOneOf(
      assign,
      () => `${lvalue()} ${this.#pick(operators)} ${this.#generateBounded(type, depth - 1)}`,
      () => `${lvalue()}${this.#pick(['++', '--'])}`,
      () => `${this.#pick(['++', '--'])}${lvalue()}`,
    );
  }

  #generateCall({ name, params }: Callee, depth: number): string {
    const argument = ({ type, direction }: Callee['params'][number]) =>
      direction === 'in' ? this.#generateBounded(type, depth - 1) : this.#generateLvalue(type, depth, true);
    return `${name}(${params.map(argument).join(', ')})`;
  }

  #generateOperation(type: Type, depth: number): string {
    const of = (operand: Type) => this.#generateExpression(operand, depth - 1);
    const small = (operand: Type) => this.#generateBounded(operand, depth - 1);
    const binary =
      (...operators: string[]) =>
      () =>
        `(${of(type)} ${this.#pick(operators)} ${of(type)})`;
    const integer = binary('+', '-', '*', '&', '|', '^');
    const compared = this.#pick(TYPES);
    const choices: Record<Type, (() => string)[]> = {
      int: [
        integer,
        integer,
        () => `((${of('int')} >> 1) / ((${of('int')} & 7) + 1))`,
        () => `((${of('int')} & 255) % 7)`,
        () => `int(${of(this.#pick(['uint', 'float', 'bool']))})`,
      ],
      uint: [
        integer,
        () => `(${of('uint')} ${this.#pick(['<<', '>>'])} (${of('int')} & 15))`,
        () => `uint(${of('int')})`,
        () => `(-${of('uint')})`,
      ],
      float: [
        binary('+', '-'),
        () => `(${small('float')} * ${small('float')})`,
        () => `dot(${small('vec3')}, ${small('vec3')})`,
        () => `float(${of('int')} & 15)`,
        () => `mod(${of('float')}, 4.)`,
      ],
      bool: [
        binary('&&', '||', '^^'),
        binary('&&', '||'),
        () => `(!${of('bool')})`,
        () => `(${of('float')} < ${of('float')})`,
        () => `(${of('int')} >= ${of('int')})`,
        () => `(${of(compared)} ${this.#pick(['==', '!='])} ${of(compared)})`,
      ],
      ivec2: [integer, () => `(${of('ivec2')} & ${of('int')})`, () => `ivec2(${of('int')}, ${of('vec3')})`],
      vec3: [
        binary('+', '-'),
        () => `max(${of('vec3')}, ${of('float')})`,
        () => `vec3(${of('mat2')} * ${small('vec3')}.xy, ${of('float')})`,
        () => `mix(${of('vec3')}, ${of('vec3')}, lessThan(${of('vec3')}, vec3(1)))`,
      ],
      mat2: [
        () => `mat2(${small('vec3')}, ${small('float')})`,
        () => `(-${of('mat2')})`,
        () => `transpose(${of('mat2')})`,
      ],
      Pair: [() => `Pair(${of('int')}, ${small('vec3')})`],
      'int[3]': [() => `int[](${of('int')}, ${of('int')}, ${of('int')})`],
    };
    return this.#generateOneOf(...choices[type]);
  }

  #generateExpression(type: Type, depth: number): string {
    if (depth <= 0) return this.#randomInt(4) ? this.#generateLvalue(type, 0, false) : this.#generateLiteral(type);
    const callees = this.#callees.filter((callee) => callee.result === type);
    const operation = () => this.#generateOperation(type, depth);
    // WebGL2 allows neither `?:` nor the comma on arrays, nor `?:` on structs.
    const allowsTernary = type !== 'int[3]' && type !== 'Pair';
    return this.#generateOneOf(
      operation,
      operation,
      operation,
      () => this.#generateLvalue(type, depth, false),
      () => `(${this.#generateAssignment(type, depth)})`,
      () => (callees.length > 0 ? this.#generateCall(this.#pick(callees), depth) : operation()),
      () =>
        allowsTernary
          ? `(${this.#generateExpression('bool', depth - 1)} ? ${this.#generateExpression(type, depth - 1)} : ${this.#generateExpression(type, depth - 1)})`
          : operation(),
      () =>
        allowsTernary
          ? `(${this.#generateAssignment(this.#pick(NUMERIC_TYPES), depth - 1)}, ${operation()})`
          : operation(),
    );
  }

  #declare(type: Type, isReadOnly = false): string {
    const name = `v${this.#nameCount++}`;
    this.#scope.push({ name, type, isReadOnly });
    return name;
  }

  #withScope(generate: () => string): string {
    const outer = this.#scope.length;
    const text = generate();
    this.#scope.length = outer;
    return text;
  }

  #generateStatements(depth: number, jumps: string[]): string {
    return Array.from({ length: 1 + this.#randomInt(3) }, () => this.#generateStatement(depth, jumps)).join('\n');
  }

  #generateBlock(depth: number, jumps: string[]): string {
    return this.#withScope(() => `{\n${this.#generateStatements(depth - 1, jumps)}\n}`);
  }

  /** Runs at most three iterations, whatever the body does. */
  #generateLoop(depth: number): string {
    const counter = this.#declare('int', true);
    const test = () => this.#generateExpression('bool', 2);
    const body = () => this.#generateBlock(depth, ['break;', 'continue;']);
    return this.#generateOneOf(
      () => `for (int ${counter} = 0; ${counter} < 1 + (pixel.x & 1); ${counter}++) ${body()}`,
      () =>
        `for (int ${counter}; ${counter}++ < 3 && ${test()}; ${this.#generateAssignment('int', 1)}, ${this.#generateAssignment('vec3', 1)}) ${body()}`,
      () => {
        const [block, continueCondition] = [body(), `++${counter} < 3 && ${test()}`];
        return this.avoidsDoWhile
          ? `{ int ${counter} = 0; for (bool first = true; first || ${continueCondition}; first = false) ${block} }`
          : `{ int ${counter} = 0; do ${block} while (${continueCondition}); }`;
      },
      () => `{ int ${counter} = 3; while (${counter}-- > (pixel.y & 1)) ${body()} }`,
    );
  }

  #generateSwitch(depth: number, jumps: string[]): string {
    const inner = ['break;', ...jumps.filter((jump) => jump === 'continue;')];
    const labels = ['case 0:', 'case 1: case 2:', 'default:'];
    labels.push(...labels.splice(0, this.#randomInt(3)));
    const cases = labels.map(
      (label) => `${label} ${this.#generateBlock(depth, inner)} ${this.#randomInt(2) ? 'break;' : ''}`,
    );
    return `switch (${this.#generateIndex(2)}) {\n${cases.join('\n')}\n}`;
  }

  #generateStatement(depth: number, jumps: string[]): string {
    const type = this.#pick(TYPES);
    const generateReturn = () => (this.#returnType ? `return ${this.#generateBounded(this.#returnType, 2)};` : ';');
    const simple = [
      () => `${this.#generateAssignment(type, 3)};`,
      () => `${this.#generateAssignment(this.#pick(NUMERIC_TYPES), 3)};`,
      () => {
        const value = this.#randomInt(4) ? ` = ${this.#generateBounded(type, 3)}` : '';
        return `${type} ${this.#declare(type)}${value};`;
      },
      () =>
        `if (${this.#generateExpression('bool', 2)} && pixel.x > ${this.#randomInt(8)}) ${jumps.length > 0 && this.#randomInt(4) ? this.#pick(jumps) : generateReturn()}`,
      () => (this.#callees.length > 0 ? `${this.#generateCall(this.#pick(this.#callees), 2)};` : ';'),
    ];
    const compound = [
      () =>
        `if (${this.#generateExpression('bool', 2)} ^^ pixel.y > ${this.#randomInt(8)}) ${this.#generateBlock(depth, jumps)} else ${this.#generateBlock(depth, jumps)}`,
      () => this.#withScope(() => this.#generateLoop(depth)),
      () => this.#withScope(() => this.#generateLoop(depth)),
      () => this.#generateSwitch(depth, jumps),
    ];
    return this.#generateOneOf(...simple, ...(depth > 0 ? compound : []));
  }

  #generateFunction(): string {
    const result = (this.#returnType = this.#pick(TYPES));
    const params = Array.from({ length: this.#randomInt(3) }, () => ({
      type: this.#pick(TYPES),
      direction: this.#pick(['in', 'out', 'inout']),
    }));
    const name = `f${this.#callees.length}`;
    const text = this.#withScope(() => {
      const header = params.map(({ type, direction }) => `${direction} ${type} ${this.#declare(type)}`).join(', ');
      return `${result} ${name}(${header}) {\n${this.#generateStatements(1, [])}\nreturn ${this.#generateBounded(result, 2)};\n}`;
    });
    this.#callees.push({ name, result, params });
    return text;
  }

  generateProgram(): string {
    const globals = TYPES.map((type) => `${type} ${this.#declare(type)} = ${this.#generateLiteral(type)};`);
    const functions = [1, 2, 3].map(() => this.#generateFunction());
    this.#returnType = undefined;
    const body = [1, 2].map(() => this.#generateStatements(2, [])).join('\n');
    const digests: Record<Type, string> = {
      int: '@',
      uint: 'int(@)',
      float: 'int(@)',
      bool: 'int(@)',
      ivec2: '@.x * 3 + @.y',
      vec3: 'int(dot(@, vec3(1, 3, 7)))',
      mat2: 'int(dot(vec4(@), vec4(1, 3, 7, 11)))',
      Pair: '@.id + int(dot(@.at, vec3(1, 3, 7)))',
      'int[3]': '@[0] + @[1] * 3 + @[2] * 7',
    };
    const digest = this.#scope.map(
      ({ name, type }) => `hash = (hash ^ uint(${digests[type].replaceAll('@', name)})) * 16777619u;`,
    );
    return `struct Pair { int id; vec3 at; };
ivec2 pixel;
${[...globals, ...functions].join('\n')}
void mainImage(out vec4 color, in vec2 at) {
pixel = ivec2(at);
v0 += pixel.x; v1 ^= uint(pixel.y); v2 -= floor(at.y); v3 -= pixel; v5 = at.x > at.y;
${body}
uint hash = 1u;
${digest.join('\n')}
color = vec4(uvec4(hash >> 24, hash >> 12, hash, 255u) & 255u) / 255.;
}
`;
  }
}

/** With `avoidsDoWhile`, each `do` loop of the program is emitted as an equivalent `for` loop. */
export const generateShader = (seed: number, avoidsDoWhile = false): string =>
  new Generator(seed, avoidsDoWhile).generateProgram();
