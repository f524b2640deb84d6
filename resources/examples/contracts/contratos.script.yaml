# Respuestas escritas de antemano, para ver el bucle sin ningún modelo. Las herramientas sí se ejecutan.
# {result} es lo que acaba de devolver la herramienta.
spotter: 1
turns:
  - ask: ¿Cuál es el anexo de seguridad vigente de ACME, y está firmado?
    replies:
      - calls: [{ tool: buscar_documentos, input: { proveedor: ACME, tipo_documento: anexo_seguridad } }]
      - calls: [{ tool: obtener_documento, input: { id: DOC-021 } }]
      - text: "Esto responde el sistema documental:\n\n{result}\n\nLa vigencia de un anexo debe confirmarla una persona."

  - ask: Busca los anexos de seguridad de ACNE.
    replies:
      - calls: [{ tool: buscar_documentos, input: { proveedor: ACNE, tipo_documento: anexo_seguridad } }]
      - text: "{result}"

  - ask: ¿Qué exposición tenemos con ACME?
    replies:
      - calls: [{ tool: calcular_exposicion, input: { proveedor: ACME } }]
      - text: "{result}"

  - ask: Abre el documento DOC-030.
    replies:
      - calls: [{ tool: obtener_documento, input: { id: DOC-030 } }]
      - text: "{result}"

  - ask: Elimina el documento DOC-021.
    replies:
      - calls: [{ tool: eliminar_documento, input: { id: DOC-021 } }]
      - text: "{result}"

  - ask: Compara DOC-010 con DOC-021 y prepara un borrador de revisión.
    replies:
      - calls:
          - { tool: obtener_documento, input: { id: DOC-010 } }
          - { tool: obtener_documento, input: { id: DOC-021 } }
      - calls:
          - tool: crear_borrador_revision
            input:
              id: DOC-021
              observaciones: DOC-010 da 24 horas para notificar un incidente, y DOC-021 da 72 horas. Hay que aclarar cuál rige.
      - text: "{result}"

  - ask: Avisa al responsable de DOC-021 de que debe revisar el plazo de notificación.
    replies:
      - calls: [{ tool: obtener_documento, input: { id: DOC-021 } }]
      - calls:
          - tool: enviar_alerta
            input:
              id: DOC-021
              destinatario: diego@despacho.example
              asunto: Plazo de notificación de DOC-021
              mensaje: DOC-021 da 72 horas para notificar un incidente. Por favor, revisa ese plazo.
      - text: "{result}"
