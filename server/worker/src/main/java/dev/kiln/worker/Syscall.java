package dev.kiln.worker;

/** Linux's system calls on x86-64, as far as a child makes or filters them. */
enum Syscall {
    // Made by the child itself, or filtered by their arguments.
    RT_SIGACTION(13),
    SETRLIMIT(160),
    PRCTL(157),
    MEMFD_CREATE(319),
    OPEN(2),
    OPENAT(257),
    CLOSE(3),
    CAPGET(125),
    CAPSET(126),
    SECCOMP(317),
    LANDLOCK_CREATE_RULESET(444),
    LANDLOCK_ADD_RULE(445),
    LANDLOCK_RESTRICT_SELF(446),
    CLONE(56),
    KILL(62),
    TGKILL(234),
    RT_SIGQUEUEINFO(129),
    RT_TGSIGQUEUEINFO(297),
    PRLIMIT64(302),
    SOCKET(41),
    SOCKETPAIR(53),
    CONNECT(42),
    IOCTL(16),
    FCNTL(72),
    UNLINKAT(263),
    SCHED_SETAFFINITY(203),
    SCHED_SETPARAM(142),
    SCHED_SETSCHEDULER(144),
    SCHED_SETATTR(314),
    SETPRIORITY(141),
    MIGRATE_PAGES(256),
    MOVE_PAGES(279),

    // Starting programs.
    EXECVE(59, true),
    EXECVEAT(322, true),
    FORK(57, true),
    VFORK(58, true),

    // Reaching into other processes.
    TKILL(200, true),
    PTRACE(101, true),
    PROCESS_VM_READV(310, true),
    PROCESS_VM_WRITEV(311, true),
    KCMP(312, true),
    IOPRIO_SET(251, true),
    GET_ROBUST_LIST(274, true),
    PERF_EVENT_OPEN(298, true),

    // What all of a user's processes share.
    SHMGET(29, true),
    SHMAT(30, true),
    SHMCTL(31, true),
    SEMGET(64, true),
    SEMOP(65, true),
    SEMTIMEDOP(220, true),
    SEMCTL(66, true),
    MSGGET(68, true),
    MSGSND(69, true),
    MSGRCV(70, true),
    MSGCTL(71, true),
    MQ_OPEN(240, true),
    MQ_UNLINK(241, true),
    ADD_KEY(248, true),
    REQUEST_KEY(249, true),
    KEYCTL(250, true),

    // Changes to files that Landlock does not see, or not in every version, and ways around paths.
    CHMOD(90, true),
    FCHMOD(91, true),
    FCHMODAT(268, true),
    CHOWN(92, true),
    FCHOWN(93, true),
    LCHOWN(94, true),
    FCHOWNAT(260, true),
    UTIME(132, true),
    UTIMES(235, true),
    FUTIMESAT(261, true),
    UTIMENSAT(280, true),
    SETXATTR(188, true),
    LSETXATTR(189, true),
    FSETXATTR(190, true),
    REMOVEXATTR(197, true),
    LREMOVEXATTR(198, true),
    FREMOVEXATTR(199, true),
    TRUNCATE(76, true),
    RMDIR(84, true),
    OPEN_BY_HANDLE_AT(304, true),
    INOTIFY_ADD_WATCH(254, true),
    FANOTIFY_INIT(300, true),
    USELIB(134, true),

    // Parts of the kernel that are open to any user, and that no child needs.
    UNSHARE(272, true),
    SETNS(308, true),
    BPF(321, true),
    USERFAULTFD(323, true),
    SYSLOG(103, true),
    MODIFY_LDT(154, true);

    final int number;

    /** Whether a confined child may never make it. Those that need a capability are not listed: it has none. */
    final boolean forbidden;

    Syscall(int number) {
        this(number, false);
    }

    Syscall(int number, boolean forbidden) {
        this.number = number;
        this.forbidden = forbidden;
    }
}
