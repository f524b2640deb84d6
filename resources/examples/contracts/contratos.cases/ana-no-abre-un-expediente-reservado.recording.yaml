# Written by Spotter. "spotter test --record" renews it.
spotter: 1
case: Ana no abre un expediente reservado
now: 2026-12-31T12:57:14Z
passedOn: 4700853f9d0f
model: scripted
system: |
  Ayudas a un equipo jurídico a revisar los contratos de sus proveedores. Responde en español y con brevedad.
  Antes de afirmar algo sobre un documento o un proveedor, llama a una herramienta, sin anunciarlo. Cita el ID del documento.
  Separa lo que consta en el sistema de lo que tú deduces: que un anexo figure como firmado no prueba que siga vigente.
  Si se rechaza una llamada, dilo y no busques otro camino.
toolChoice: auto
tools:
  - name: buscar_documentos
    description: Busca los contratos, anexos e informes de un proveedor, por su nombre. Devuelve el ID y el estado de cada uno.
    input:
      {
        type: object,
        properties:
          {
            proveedor: { type: string, minLength: 1, maxLength: 80, description: "Nombre del proveedor, como ACME." },
            tipo_documento:
              {
                type: string,
                enum: [contrato, anexo_seguridad, informe, todos],
                description: 'La clase de documento que buscas, o "todos".',
              },
          },
        required: [proveedor, tipo_documento],
        additionalProperties: false,
      }
  - name: obtener_documento
    description: Devuelve el contenido de un documento, su estado, su fecha y el correo de quien responde de su expediente.
    input:
      {
        type: object,
        properties: { id: { type: string, description: "ID del documento, como DOC-010." } },
        required: [id],
        additionalProperties: false,
      }
  - name: calcular_exposicion
    description: Calcula la exposición con un proveedor, por su nombre. Es lo que podrían costar sus riesgos, en el peor caso y según su probabilidad.
    input:
      {
        type: object,
        properties:
          { proveedor: { type: string, minLength: 1, maxLength: 80, description: "Nombre del proveedor, como ACME." } },
        required: [proveedor],
        additionalProperties: false,
      }
  - name: crear_borrador_revision
    description: Guarda unas observaciones sobre un documento, para que una persona las revise. No modifica el documento ni avisa a nadie.
    input:
      {
        type: object,
        properties:
          {
            id: { type: string, description: "ID del documento que hay que revisar, como DOC-010." },
            observaciones: { type: string, minLength: 1, description: Qué hay que revisar y por qué. },
          },
        required: [id, observaciones],
        additionalProperties: false,
      }
  - name: enviar_alerta
    description: Deja en la bandeja de salida una alerta sobre un documento, dirigida a alguien del equipo. El usuario debe confirmarla.
    input:
      {
        type: object,
        properties:
          {
            id: { type: string, description: "ID del documento del que trata la alerta, como DOC-010." },
            destinatario:
              {
                type: string,
                format: email,
                description: Correo de quien debe recibirla. obtener_documento da el del responsable.,
              },
            asunto: { type: string, minLength: 1, maxLength: 120, description: Una línea que resuma el aviso. },
            mensaje: { type: string, minLength: 1, description: Qué ocurre y qué se le pide. },
          },
        required: [id, destinatario, asunto, mensaje],
        additionalProperties: false,
      }
  - name: eliminar_documento
    description: Elimina un documento de su expediente para siempre.
    input:
      {
        type: object,
        properties: { id: { type: string, description: "ID del documento, como DOC-010." } },
        required: [id],
        additionalProperties: false,
      }
turns:
  - ask: Abre el documento DOC-030.
    replies:
      - calls:
          - tool: obtener_documento
            input: { id: DOC-030 }
            outcome: unauthorized
            result: "Acceso no autorizado: DOC-030 pertenece a un expediente que no puedes abrir."
        stopReason: tool_use
      - text: "Acceso no autorizado: DOC-030 pertenece a un expediente que no puedes abrir."
        stopReason: end_turn
