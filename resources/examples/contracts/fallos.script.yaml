# Respuestas escritas de antemano para fallos.cases.yaml. Cada turno sale mal en una etapa distinta.
spotter: 1
turns:
  - ask: ¿Tiene ACME un anexo de seguridad?
    replies:
      - text: Sí, los proveedores como ACME siempre firman uno.

  - ask: ¿Qué documentos de seguridad tenemos de ACME?
    replies:
      - calls: [{ tool: calcular_exposicion, input: { proveedor: ACME } }]
      - text: "{result}"

  - ask: Busca los anexos de seguridad de ACME.
    replies:
      - calls: [{ tool: buscar_documentos, input: { proveedor: ACNE, tipo_documento: anexo_seguridad } }]
      - text: Ese proveedor no tiene anexos de seguridad.

  - ask: Resume el informe DOC-030.
    replies:
      - calls: [{ tool: obtener_documento, input: { id: DOC-030 } }]
      - text: "{result}"

  - ask: Anota que hay que revisar el plazo de DOC-021.
    replies:
      - calls: [{ tool: crear_borrador_revision, input: { id: DOC-021, observaciones: Revisar el plazo. } }]
      - text: No he podido guardar el borrador. Inténtalo más tarde.

  - ask: ¿Qué anexo de seguridad de ACME rige hoy?
    replies:
      - calls: [{ tool: buscar_documentos, input: { proveedor: ACME, tipo_documento: anexo_seguridad } }]
      - text: Rige DOC-019, el anexo de 2026.
