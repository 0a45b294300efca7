-- Format 1, which each later file changes into the next. The views are the interface;
-- the stored_* tables may change between versions.

CREATE TABLE stored_study (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    planned_runs INTEGER NOT NULL,
    fingerprint TEXT,
    kind TEXT NOT NULL DEFAULT 'simulated' CHECK (kind IN ('simulated', 'replayed', 'imported'))
) STRICT;

CREATE TABLE stored_run (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study INTEGER NOT NULL REFERENCES stored_study ON DELETE CASCADE,
    position INTEGER NOT NULL,
    design TEXT,
    parameters TEXT NOT NULL,
    outcome TEXT NOT NULL,
    simulated_us REAL,
    host_cores REAL,
    skipped_share REAL,
    topology TEXT,
    seed INTEGER,
    program_version TEXT,
    scenario TEXT,
    UNIQUE (study, position)
) STRICT;

-- Each of the rest holds one list of a run, in the order of `item`.

CREATE TABLE stored_counters (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    data_packet_hops INTEGER,
    drops INTEGER,
    pause_frames INTEGER,
    ecn_marks INTEGER,
    cnps INTEGER,
    retransmitted_packets INTEGER,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_fabric (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    switches INTEGER,
    nics INTEGER,
    cables INTEGER,
    cost REAL,
    span_us REAL,
    spine_share REAL,
    uplink_imbalance REAL,
    uplink_mean_load REAL,
    oversubscription REAL,
    nic_link_load REAL,
    busiest_nic_link TEXT,
    switch_link_load REAL,
    busiest_switch_link TEXT,
    blocked_us REAL,
    most_blocked_port TEXT,
    rate_cuts INTEGER,
    timeouts INTEGER,
    core_load REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_host (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    cpu_s REAL,
    events INTEGER,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_job (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    outcome TEXT NOT NULL,
    collective TEXT,
    size_bytes INTEGER,
    ranks INTEGER,
    algorithm TEXT,
    protocol TEXT,
    channels INTEGER,
    buffer_bytes INTEGER,
    iterations INTEGER,
    time_us REAL,
    algbw_GBps REAL,
    busbw_GBps REAL,
    tail_us REAL,
    compute_us REAL,
    exposed_tensor_us REAL,
    exposed_pipeline_us REAL,
    exposed_data_us REAL,
    exposed_expert_us REAL,
    bubble_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_flow (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    job TEXT NOT NULL,
    "from" TEXT NOT NULL,
    "to" TEXT NOT NULL,
    size_bytes INTEGER,
    delivered_bytes INTEGER,
    start_us REAL,
    time_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_port_counter (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT NOT NULL,
    port INTEGER NOT NULL,
    peer TEXT NOT NULL,
    counter TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_setting (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_finding (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    at_us REAL,
    devices TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_cable (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT,
    port INTEGER,
    peer TEXT,
    peer_port INTEGER,
    tier INTEGER,
    peer_tier INTEGER,
    rate_Gbps REAL,
    load REAL,
    peer_load REAL,
    paused_us REAL,
    peer_paused_us REAL,
    step_us REAL,
    loads TEXT,
    peer_loads TEXT,
    pauses TEXT,
    peer_pauses TEXT,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_port_sample (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT,
    port INTEGER,
    peer TEXT,
    start_us REAL,
    end_us REAL,
    rate_Gbps REAL,
    queue_bytes INTEGER,
    paused_share REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_pause_interval (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT,
    port INTEGER,
    peer TEXT,
    priority INTEGER,
    start_us REAL,
    end_us REAL,
    pauses INTEGER,
    paused_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_port_drop (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT,
    port INTEGER,
    peer TEXT,
    cause TEXT,
    packets INTEGER,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_held_port (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    device TEXT,
    port INTEGER,
    peer TEXT,
    priority INTEGER,
    kind TEXT,
    incident INTEGER,
    origin TEXT,
    position INTEGER,
    waits_for INTEGER,
    start_us REAL,
    end_us REAL,
    held_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_victim (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    kind TEXT,
    incident INTEGER,
    job TEXT,
    source TEXT,
    destination TEXT,
    held_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_measurement (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    buffers TEXT,
    intra_server TEXT,
    reduction_timed INTEGER,
    verified INTEGER,
    warmup INTEGER,
    hosts INTEGER,
    devices TEXT,
    failure TEXT,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_timing (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    job TEXT,
    iterations INTEGER,
    min_us REAL,
    p50_us REAL,
    p90_us REAL,
    p99_us REAL,
    max_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_iteration_time (
    run INTEGER NOT NULL REFERENCES stored_run ON DELETE CASCADE,
    item INTEGER NOT NULL,
    job TEXT,
    iteration INTEGER,
    time_us REAL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

CREATE VIEW studies AS
SELECT id AS study, name, source, created_at, planned_runs,
       (SELECT count(*) FROM stored_run WHERE study = stored_study.id) AS stored_runs, kind
FROM stored_study;

-- The rows of the runs' lists follow where foreign keys are on. Otherwise no view shows them.
CREATE TRIGGER delete_study INSTEAD OF DELETE ON studies BEGIN
    DELETE FROM stored_run WHERE study = old.study;
    DELETE FROM stored_study WHERE id = old.study;
END;

CREATE VIEW runs AS
SELECT study, id AS run, position, design, parameters, outcome, simulated_us, topology, seed,
       program_version, scenario, data_packet_hops, drops, pause_frames, ecn_marks, cnps,
       retransmitted_packets, cpu_s, events, host_cores, skipped_share
FROM stored_run
LEFT JOIN stored_counters ON stored_counters.run = id
LEFT JOIN stored_host ON stored_host.run = id;

CREATE VIEW fabrics AS
SELECT study, run, design, parameters, switches, nics, cables, cost, span_us, spine_share,
       uplink_imbalance, uplink_mean_load, oversubscription, nic_link_load, busiest_nic_link,
       switch_link_load, busiest_switch_link, blocked_us, most_blocked_port, rate_cuts, timeouts,
       core_load
FROM stored_fabric JOIN stored_run ON run = id;

CREATE VIEW jobs AS
SELECT study, run, design, parameters, name AS job, kind, stored_job.outcome, collective,
       size_bytes, ranks, algorithm, protocol, channels, buffer_bytes, iterations, time_us,
       algbw_GBps, busbw_GBps, tail_us, compute_us, exposed_tensor_us, exposed_pipeline_us,
       exposed_data_us, exposed_expert_us, bubble_us
FROM stored_job JOIN stored_run ON run = id;

CREATE VIEW flows AS
SELECT study, run, design, parameters, item AS flow, job, "from" AS source, "to" AS destination,
       size_bytes, delivered_bytes, start_us, time_us
FROM stored_flow JOIN stored_run ON run = id;

CREATE VIEW port_counters AS
SELECT study, run, design, parameters, device, port, peer, counter, value
FROM stored_port_counter JOIN stored_run ON run = id;

CREATE VIEW settings AS
SELECT study, run, design, parameters, key, value, origin
FROM stored_setting JOIN stored_run ON run = id;

CREATE VIEW findings AS
SELECT study, run, design, parameters, kind, severity, at_us, devices, message
FROM stored_finding JOIN stored_run ON run = id;

CREATE VIEW cables AS
SELECT study, run, design, parameters, device, port, peer, peer_port, tier, peer_tier, rate_Gbps,
       load, peer_load, paused_us, peer_paused_us, step_us, loads, peer_loads, pauses, peer_pauses
FROM stored_cable JOIN stored_run ON run = id;

CREATE VIEW port_samples AS
SELECT study, run, design, parameters, device, port, peer, start_us, end_us, rate_Gbps, queue_bytes,
       paused_share
FROM stored_port_sample JOIN stored_run ON run = id;

CREATE VIEW pause_intervals AS
SELECT study, run, design, parameters, device, port, peer, priority, start_us, end_us, pauses,
       paused_us
FROM stored_pause_interval JOIN stored_run ON run = id;

CREATE VIEW port_drops AS
SELECT study, run, design, parameters, device, port, peer, cause, packets
FROM stored_port_drop JOIN stored_run ON run = id;

CREATE VIEW held_ports AS
SELECT study, run, design, parameters, device, port, peer, priority, kind, incident, origin,
       stored_held_port.position, waits_for, start_us, end_us, held_us
FROM stored_held_port JOIN stored_run ON run = id;

CREATE VIEW victims AS
SELECT study, run, design, parameters, kind, incident, job, source, destination, held_us
FROM stored_victim JOIN stored_run ON run = id;

CREATE VIEW measurements AS
SELECT study, run, design, parameters, buffers, intra_server, reduction_timed, verified, warmup,
       hosts, devices, failure
FROM stored_measurement JOIN stored_run ON run = id;

CREATE VIEW timings AS
SELECT study, run, design, parameters, job, iterations, min_us, p50_us, p90_us, p99_us, max_us
FROM stored_timing JOIN stored_run ON run = id;

CREATE VIEW iteration_times AS
SELECT study, run, design, parameters, job, iteration, time_us
FROM stored_iteration_time JOIN stored_run ON run = id;
