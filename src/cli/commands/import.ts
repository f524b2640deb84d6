export function addImportCommand(): void {}
