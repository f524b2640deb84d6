# Written by Spotter. "spotter test --record" renews it.
spotter: 1
case: una rutina que no existe
now: 2026-12-31T12:57:13Z
passedOn: fc60fee6e995
model: scripted
system: |
  Eres el asistente de un gimnasio. Responde en español, de forma breve y amable.
  Usa las herramientas para consultar rutinas, socios e inscripciones: no inventes datos.
toolChoice: auto
tools:
  - name: consultar_rutina
    description: Devuelve el nombre, el nivel y la duración de una rutina de entrenamiento a partir de su ID.
    input:
      {
        type: object,
        properties: { rutina_id: { type: string, description: "ID de la rutina, como R001." } },
        required: [rutina_id],
      }
  - name: buscar_rutinas
    description: Lista las rutinas del gimnasio, todas o solo las de un nivel. Úsala cuando no conozcas el ID.
    input:
      {
        type: object,
        properties:
          {
            nivel:
              {
                type: string,
                enum: [principiante, intermedio, avanzado],
                description: Omítelo para ver todas las rutinas.,
              },
          },
      }
  - name: buscar_socios
    description: Busca socios por su nombre. Devuelve el ID de cada uno y las rutinas en las que está inscrito.
    input:
      {
        type: object,
        properties: { nombre: { type: string, minLength: 1, description: El nombre del socio o una parte de él. } },
        required: [nombre],
      }
  - name: inscribir_socio
    description: Inscribe a un socio en una rutina.
    input:
      {
        type: object,
        properties:
          {
            socio_id: { type: string, description: "El nombre del socio, o su ID si ya lo conoces." },
            rutina_id: { type: string, description: "ID de la rutina, como R001." },
          },
        required: [socio_id, rutina_id],
      }
  - name: cancelar_inscripcion
    description: Da de baja a un socio de una rutina y borra sus asistencias a ella.
    input:
      {
        type: object,
        properties:
          {
            socio_id: { type: string, description: "El nombre del socio, o su ID si ya lo conoces." },
            rutina_id: { type: string, description: "ID de la rutina, como R001." },
          },
        required: [socio_id, rutina_id],
      }
turns:
  - ask: ¿Qué me puedes decir de la rutina R999?
    replies:
      - calls:
          - tool: consultar_rutina
            input: { rutina_id: R999 }
            outcome: empty
            result: "No existe la rutina con ID 'R999'. Las rutinas disponibles son: R001, R002, R003."
            rows: { nombre: 4f53cda18c2b, nivel: 4f53cda18c2b, duracion_semanas: 4f53cda18c2b }
        stopReason: tool_use
      - text: "No existe la rutina con ID 'R999'. Las rutinas disponibles son: R001, R002, R003. ¿Te cuento algo de alguna?"
        stopReason: end_turn
