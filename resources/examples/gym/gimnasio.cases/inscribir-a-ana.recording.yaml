# Written by Spotter. "spotter test --record" renews it.
spotter: 1
case: inscribir a Ana
passedOn: 31f8145c3fd4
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
  - ask: Inscribe a Ana en la rutina R003.
    replies:
      - calls:
          - tool: buscar_socios
            input: { nombre: Ana }
            outcome: ok
            result: "S001: Ana Torres. Rutinas: R001."
            rows: { socio_id: 3ede9f013ec0, nombre: 0a103ec085e8, rutinas: 1761b245307a }
        stopReason: tool_use
      - calls:
          - tool: inscribir_socio
            input: { socio_id: S001, rutina_id: R003 }
            outcome: ok
            result: El socio S001 queda inscrito en la rutina R003 desde el 2026-03-02.
            rows: { fecha: 0193de47bcdb }
            asked: true
            wrote: 1b79183d6c10
        stopReason: tool_use
      - text: El socio S001 queda inscrito en la rutina R003 desde el 2026-03-02.
        stopReason: end_turn
