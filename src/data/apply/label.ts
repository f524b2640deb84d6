const labelColumn = /name|title|label|subject|e_?mail|sku|nombre|titulo/i;
const changingColumn = /status|state|stage|kind|type|role|note|_at$|date|estado|tipo|fecha/i;

/** Of a row's text columns, the one that tells it from another row that has taken its id. */
export function labelAmong(columns: string[]): string | undefined {
  return columns.find((each) => labelColumn.test(each)) ?? columns.find((each) => !changingColumn.test(each));
}
