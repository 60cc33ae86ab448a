; What every host object carries: threads, the loops over blocks and instances, and a conversion that older
; libgcc lacks. The definitions that are not weak become internal when they are linked.

; arguments, the kernel's loop over blocks, grid, block, shared bytes, blocks, blocks in a share, next block, error
%launch = type { ptr, ptr, ptr, ptr, i64, i64, i64, i64, ptr }

; One thread's error, the frames of a block's suspended instances, and their handles, which follow the frames.
%worker = type { ptr, ptr, ptr }

@__kopt_no_memory = private constant [36 x i8] c"there is no memory left for a block\00"

declare ptr @memalign(i64, i64)
declare void @free(ptr)
declare i32 @get_nprocs()
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define ptr @__kopt_launch(ptr %run, i64 %static_bytes, ptr %arguments, ptr %grid, ptr %block, i32 %dynamic_bytes,
                          i32 %wanted_threads) {
entry:
  %launch = alloca %launch
  %handles = alloca [1024 x i64]
  %blocks = call i64 @__kopt_volume(ptr %grid)
  %instances = call i64 @__kopt_volume(ptr %block)
  %fewer = call i64 @llvm.umin.i64(i64 %blocks, i64 %instances)
  %is_empty = icmp eq i64 %fewer, 0
  br i1 %is_empty, label %nothing, label %count
nothing:
  ret ptr null
count:
  %wants_all = icmp eq i32 %wanted_threads, 0
  br i1 %wants_all, label %ask, label %fill
ask:
  %cores = call i32 @get_nprocs()
  br label %fill
fill:
  %allowed = phi i32 [ %wanted_threads, %count ], [ %cores, %ask ]
  %allowed.wide = zext i32 %allowed to i64
  %most = call i64 @llvm.umin.i64(i64 %allowed.wide, i64 1024)
  %threads = call i64 @llvm.umin.i64(i64 %most, i64 %blocks)
  ; Sixteen shares a thread even out blocks that take different times.
  %shares = shl i64 %threads, 4
  %quotient = udiv i64 %blocks, %shares
  %some = call i64 @llvm.umax.i64(i64 %quotient, i64 1)
  %is_alone = icmp eq i64 %threads, 1
  %share = select i1 %is_alone, i64 %blocks, i64 %some
  %dynamic.wide = zext i32 %dynamic_bytes to i64
  %shared_bytes = add i64 %static_bytes, %dynamic.wide
  %l0 = insertvalue %launch zeroinitializer, ptr %arguments, 0
  %l1 = insertvalue %launch %l0, ptr %run, 1
  %l2 = insertvalue %launch %l1, ptr %grid, 2
  %l3 = insertvalue %launch %l2, ptr %block, 3
  %l4 = insertvalue %launch %l3, i64 %shared_bytes, 4
  %l5 = insertvalue %launch %l4, i64 %blocks, 5
  %l6 = insertvalue %launch %l5, i64 %share, 6
  store %launch %l6, ptr %launch
  br label %spawn.test
spawn.test:
  %started = phi i64 [ 0, %fill ], [ %running, %spawn ]
  %running = add i64 %started, 1
  %wants_more = icmp ult i64 %running, %threads
  br i1 %wants_more, label %spawn, label %work
spawn:
  %handle = getelementptr i64, ptr %handles, i64 %started
  %status = call i32 @pthread_create(ptr %handle, ptr null, ptr @__kopt_work, ptr %launch)
  %has_started = icmp eq i32 %status, 0
  br i1 %has_started, label %spawn.test, label %work
work:
  call ptr @__kopt_work(ptr %launch)
  br label %join.test
join.test:
  %joined = phi i64 [ 0, %work ], [ %joined.next, %join ]
  %is_last = icmp eq i64 %joined, %started
  br i1 %is_last, label %done, label %join
join:
  %slot = getelementptr i64, ptr %handles, i64 %joined
  %thread = load i64, ptr %slot
  call i32 @pthread_join(i64 %thread, ptr null)
  %joined.next = add i64 %joined, 1
  br label %join.test
done:
  %error.at = getelementptr %launch, ptr %launch, i32 0, i32 8
  %error = load ptr, ptr %error.at
  ret ptr %error
}

define <3 x i32> @__kopt_sides(ptr %sides) alwaysinline {
  %all = load <3 x i32>, ptr %sides, align 4
  ret <3 x i32> %all
}

define i64 @__kopt_volume(ptr %sides) alwaysinline {
  %narrow = call <3 x i32> @__kopt_sides(ptr %sides)
  %wide = zext <3 x i32> %narrow to <3 x i64>
  %volume = call i64 @llvm.vector.reduce.mul.v3i64(<3 x i64> %wide)
  ret i64 %volume
}

; Takes shares of the blocks until none is left, or some thread has an error.
define ptr @__kopt_work(ptr %launch) noinline {
entry:
  %worker = alloca %worker
  store %worker zeroinitializer, ptr %worker
  %fixed = load { ptr, ptr, ptr, ptr, i64, i64, i64 }, ptr %launch
  %arguments = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 0
  %run = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 1
  %grid = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 2
  %block = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 3
  %shared_bytes = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 4
  %blocks = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 5
  %share = extractvalue { ptr, ptr, ptr, ptr, i64, i64, i64 } %fixed, 6
  %next.at = getelementptr %launch, ptr %launch, i32 0, i32 7
  %error.at = getelementptr %launch, ptr %launch, i32 0, i32 8
  %shared = call ptr @__kopt_allocate(ptr %worker, i64 %shared_bytes)
  br label %check
check:
  %own_error = load ptr, ptr %worker
  %has_failed = icmp ne ptr %own_error, null
  br i1 %has_failed, label %fail, label %take
fail:
  store atomic ptr %own_error, ptr %error.at monotonic, align 8
  br label %done
take:
  %first = atomicrmw add ptr %next.at, i64 %share monotonic
  %error = load atomic ptr, ptr %error.at monotonic, align 8
  %is_left = icmp ult i64 %first, %blocks
  %is_well = icmp eq ptr %error, null
  %goes_on = and i1 %is_left, %is_well
  br i1 %goes_on, label %compute, label %done
compute:
  %rest = sub i64 %blocks, %first
  %count = call i64 @llvm.umin.i64(i64 %rest, i64 %share)
  call void %run(ptr %arguments, ptr %worker, ptr %shared, ptr %grid, ptr %block, i64 %first, i64 %count)
  br label %check
done:
  %frames.at = getelementptr %worker, ptr %worker, i32 0, i32 1
  %frames = load ptr, ptr %frames.at
  call void @free(ptr %frames)
  call void @free(ptr %shared)
  ret ptr null
}

define ptr @__kopt_allocate(ptr %worker, i64 %bytes) noinline {
entry:
  %some = add i64 %bytes, 1
  %memory = call ptr @memalign(i64 4096, i64 %some)
  %has_failed = icmp eq ptr %memory, null
  br i1 %has_failed, label %fail, label %done
fail:
  store ptr @__kopt_no_memory, ptr %worker
  br label %done
done:
  ret ptr %memory
}

; Where instance %number of %count keeps its values while it waits at a barrier, or null.
define ptr @__kopt_frame(ptr %worker, i64 %size, i32 %number, i32 %count) alwaysinline {
entry:
  %frames.at = getelementptr %worker, ptr %worker, i32 0, i32 1
  %known = load ptr, ptr %frames.at
  %is_first = icmp eq ptr %known, null
  br i1 %is_first, label %allocate, label %find
allocate:
  %count.wide = zext i32 %count to i64
  %frame_bytes = mul i64 %size, %count.wide
  %handle_bytes = mul i64 8, %count.wide
  %bytes = add i64 %frame_bytes, %handle_bytes
  %new = call ptr @__kopt_allocate(ptr %worker, i64 %bytes)
  store ptr %new, ptr %frames.at
  %handles = getelementptr i8, ptr %new, i64 %frame_bytes
  %handles.at = getelementptr %worker, ptr %worker, i32 0, i32 2
  store ptr %handles, ptr %handles.at
  %has_failed = icmp eq ptr %new, null
  br i1 %has_failed, label %fail, label %find
fail:
  ret ptr null
find:
  %frames = phi ptr [ %known, %entry ], [ %new, %allocate ]
  %number.wide = zext i32 %number to i64
  %offset = mul i64 %size, %number.wide
  %frame = getelementptr i8, ptr %frames, i64 %offset
  ret ptr %frame
}

; LLVM takes a handle for the only way into its frame, and would drop the stores to one that is not kept.
define void @__kopt_keep(ptr %worker, i32 %number, ptr %handle) alwaysinline {
  %handles.at = getelementptr %worker, ptr %worker, i32 0, i32 2
  %handles = load ptr, ptr %handles.at
  %slot = getelementptr ptr, ptr %handles, i32 %number
  store ptr %handle, ptr %slot
  ret void
}

; Runs each waiting instance to its next barrier, in rounds, until all have finished or one has failed.
define void @__kopt_resume_all(ptr %worker, i64 %count) noinline {
entry:
  %state = load %worker, ptr %worker
  %handles = extractvalue %worker %state, 2
  br label %round
round:
  %error = load ptr, ptr %worker
  %is_well = icmp eq ptr %error, null
  br i1 %is_well, label %instance, label %done
instance:
  %number = phi i64 [ 0, %round ], [ %number.next, %next ]
  %any_ran = phi i1 [ false, %round ], [ %ran, %next ]
  %slot = getelementptr ptr, ptr %handles, i64 %number
  %handle = load ptr, ptr %slot
  %has_finished = call i1 @llvm.coro.done(ptr %handle)
  br i1 %has_finished, label %next, label %resume
resume:
  call void @llvm.coro.resume(ptr %handle)
  br label %next
next:
  %ran = phi i1 [ %any_ran, %instance ], [ true, %resume ]
  %number.next = add i64 %number, 1
  %has_more = icmp ult i64 %number.next, %count
  br i1 %has_more, label %instance, label %round.end
round.end:
  br i1 %ran, label %round, label %done
done:
  ret void
}

; Runs %count blocks from number %first. It is inlined for each kernel, so %instance is inlined into its loops.
; With %merges, neighbours along x run as one wide block. A row runs in the stretches that %followers measures.
define void @__kopt_blocks(ptr %instance, ptr %followers, i1 %has_barriers, i1 %merges, ptr %arguments, ptr %worker,
                           ptr %shared, ptr %grid, ptr %block, i64 %first, i64 %count) alwaysinline {
entry:
  %grid.sides = call <3 x i32> @__kopt_sides(ptr %grid)
  %gx = extractelement <3 x i32> %grid.sides, i32 0
  %gy = extractelement <3 x i32> %grid.sides, i32 1
  %gz = extractelement <3 x i32> %grid.sides, i32 2
  %block.sides = call <3 x i32> @__kopt_sides(ptr %block)
  %nx = extractelement <3 x i32> %block.sides, i32 0
  %ny = extractelement <3 x i32> %block.sides, i32 1
  %nz = extractelement <3 x i32> %block.sides, i32 2
  %instances = call i64 @__kopt_volume(ptr %block)
  %gx.wide = zext i32 %gx to i64
  %gy.wide = zext i32 %gy to i64
  %row = udiv i64 %first, %gx.wide
  %bx.wide = urem i64 %first, %gx.wide
  %by.wide = urem i64 %row, %gy.wide
  %bz.wide = udiv i64 %row, %gy.wide
  %bx.first = trunc i64 %bx.wide to i32
  %by.first = trunc i64 %by.wide to i32
  %bz.first = trunc i64 %bz.wide to i32
  br label %blocks
blocks:
  %left = phi i64 [ %count, %entry ], [ %left.next, %blocks.next ]
  %bx = phi i32 [ %bx.first, %entry ], [ %bx.next, %blocks.next ]
  %by = phi i32 [ %by.first, %entry ], [ %by.next, %blocks.next ]
  %bz = phi i32 [ %bz.first, %entry ], [ %bz.next, %blocks.next ]
  %in_row = sub i32 %gx, %bx
  %left.few = call i64 @llvm.umin.i64(i64 %left, i64 1024)
  %left.narrow = trunc i64 %left.few to i32
  %neighbours = call i32 @llvm.umin.i32(i32 %in_row, i32 %left.narrow)
  %taken = select i1 %merges, i32 %neighbours, i32 1
  %width = mul i32 %taken, %nx
  br label %z
z:
  %tz = phi i32 [ 0, %blocks ], [ %tz.next, %z.next ]
  br label %y
y:
  %ty = phi i32 [ 0, %z ], [ %ty.next, %y.next ]
  br label %stretch
stretch:
  %start = phi i32 [ 0, %y ], [ %end, %stretch.next ]
  %alike = call i64 %followers(ptr %arguments, ptr %worker, ptr %shared, i32 %start, i32 %ty, i32 %tz, i32 %bx, i32 %by,
                               i32 %bz, i32 %nx, i32 %ny, i32 %nz, i32 %gx, i32 %gy, i32 %gz, i32 %start)
  %alike.few = call i64 @llvm.umin.i64(i64 %alike, i64 1048576)
  %alike.narrow = trunc i64 %alike.few to i32
  %second = add i32 %start, 1
  %beyond = add i32 %second, %alike.narrow
  %end = call i32 @llvm.umin.i32(i32 %beyond, i32 %width)
  br label %x
x:
  %tx = phi i32 [ %start, %stretch ], [ %tx.next, %x ]
  call void %instance(ptr %arguments, ptr %worker, ptr %shared, i32 %tx, i32 %ty, i32 %tz, i32 %bx, i32 %by, i32 %bz,
                      i32 %nx, i32 %ny, i32 %nz, i32 %gx, i32 %gy, i32 %gz, i32 %start)
  %tx.next = add nuw nsw i32 %tx, 1
  %x.goes_on = icmp ult i32 %tx.next, %end
  br i1 %x.goes_on, label %x, label %stretch.next
stretch.next:
  %has_more = icmp ult i32 %end, %width
  br i1 %has_more, label %stretch, label %y.next
y.next:
  %ty.next = add nuw nsw i32 %ty, 1
  %y.goes_on = icmp ult i32 %ty.next, %ny
  br i1 %y.goes_on, label %y, label %z.next
z.next:
  %tz.next = add nuw nsw i32 %tz, 1
  %z.goes_on = icmp ult i32 %tz.next, %nz
  br i1 %z.goes_on, label %z, label %started
started:
  br i1 %has_barriers, label %resume, label %blocks.next
resume:
  call void @__kopt_resume_all(ptr %worker, i64 %instances)
  br label %blocks.next
blocks.next:
  %bx.more = add i32 %bx, %taken
  %ends_row = icmp eq i32 %bx.more, %gx
  %bx.next = select i1 %ends_row, i32 0, i32 %bx.more
  %y.carry = zext i1 %ends_row to i32
  %by.more = add i32 %by, %y.carry
  %ends_plane = icmp eq i32 %by.more, %gy
  %by.next = select i1 %ends_plane, i32 0, i32 %by.more
  %z.carry = zext i1 %ends_plane to i32
  %bz.next = add i32 %bz, %z.carry
  %taken.wide = zext i32 %taken to i64
  %left.next = sub i64 %left, %taken.wide
  %error = load ptr, ptr %worker
  %is_left = icmp ne i64 %left.next, 0
  %is_well = icmp eq ptr %error, null
  %goes_on = and i1 %is_left, %is_well
  br i1 %goes_on, label %blocks, label %done
done:
  ret void
}

define weak hidden bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %word = select i1 %is_nan, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %word to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}
