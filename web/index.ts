export function apply(): void {}
