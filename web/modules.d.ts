declare module '*.module.css' {
  const classes: Record<string, string>
  export default classes
}

/** Every style sheet, joined. scripts/build-web.mjs supplies it. */
declare const STYLES: string
